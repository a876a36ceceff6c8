// What the tests of undo, redo, restore and rewind share.
import { DONE, edit, numbered } from "./world.js";

/** The user's version of the file `f`. */
export const SAVED = numbered(30);
/** The text of `f` after a `change` of each of these lines. */
export const withLines = (...numbers) =>
  numbers.reduce((text, number) => text.replace(`line ${number}\n`, `new ${number}\n`), SAVED);
export const change = (number) => edit("f", `line ${number}\n`, `new ${number}\n`);

export const diff = async (world, ...args) => (await world.galley("diff", ...args)).stdout;
export const rewind = (world, ...args) => world.galley("rewind", "--yes", ...args);

export async function turn(world, task, replies, ...args) {
  world.model.script = [...replies, DONE];
  await world.galley("run", "--set", "permissions.shell=auto", ...args, task);
}
