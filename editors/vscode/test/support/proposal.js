/** Selects a line of the proposed text. A double click could miss, as a lens moves the lines. */
export async function selectLine({ page, proposal }, text) {
  await proposal.getByText(text, { exact: true }).click();
  await page.keyboard.press("Home");
  await page.keyboard.press("Shift+End");
}
