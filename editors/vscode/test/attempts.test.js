// Several attempts at one task, and a fork with its own draft.
import { DONE, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";

scenario("attempts are compared, and the picked one becomes the session", async (window, world) => {
  const answer = ({ messages }) =>
    messages.at(-1).role === "tool" ? DONE : write("tried.txt", "x\n");
  world.model.script = [Object.assign(answer, { repeat: true })];
  await window.command("Galley: Try in Several Drafts…");
  await window.pick("2 attempts");
  await window.enter("The task of each attempt", "go");
  await window.chat.locator(".listing").getByText("tried.txt").waitFor();
  await window.command("Galley: Pick an Attempt");
  await window.cardTakesAnswers();
  await window.button(/Attempt 2, .*done, 1 file/).click();
  await window.row("tried.txt").waitFor();
  await window.command("Galley: Fork Session with Its Own Draft");
  await window.says("has its own copy of the draft");
  await window.row("tried.txt").waitFor();
  world.model.script = [];
});
