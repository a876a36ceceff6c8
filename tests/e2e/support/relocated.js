import { withoutUserNamespaces } from "./machines.js";
import { MACHINE, scenario } from "./world.js";

/** A scenario in which commands run in a mirror that is not mounted at the real path. */
export function relocated(name, body) {
  scenario(name, (world) => {
    if (MACHINE !== "landlock") withoutUserNamespaces(world);
    return body(world);
  });
}
