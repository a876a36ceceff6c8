/**
 * The first click of a double click often removes its button, and the second would then press
 * whichever has taken that place, such as Accept All.
 */
export function ignoreStrayClicks(): void {
  let firstButton: Element | null = null;
  const check = (event: MouseEvent) => {
    const button = (event.target as Element).closest("button");
    if (event.detail <= 1) firstButton = button;
    else if (button && button !== firstButton) event.stopPropagation();
  };
  addEventListener("click", check, { capture: true });
}
