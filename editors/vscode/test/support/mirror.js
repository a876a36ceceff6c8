// Runs a scenario on both of the draft's back ends.
import { scenario } from "./rig.js";

const AUTO = '[permissions]\nshell = "auto"\n';

/** `body` runs twice in one project, so it has to set up every file that it uses. */
export function alsoOnMirror(name, body, { config = AUTO } = {}) {
  scenario(name, body, { config });
  const onMirror = async (window, world) => {
    await window.place.getByText("sandbox · mirror").waitFor();
    await body(window, world);
  };
  scenario(`on the mirror, ${name}`, onMirror, {
    config: `${config}[sandbox]\ndraft = "mirror"\n`,
  });
}
