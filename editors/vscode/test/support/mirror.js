// Runs a scenario on both of the draft's back ends.
import { scenario } from "./rig.js";

const AUTO = '[permissions]\nshell = "auto"\n';

/** The second run starts from the commit that the first began on, without untracked files. */
export function alsoOnMirror(name, body, { config = AUTO } = {}) {
  let start = "HEAD";
  const asUsual = (window, world) => {
    start = world.sh("git rev-parse HEAD").trim();
    return body(window, world);
  };
  const onMirror = async (window, world) => {
    await window.place.getByText("sandbox · mirror").waitFor();
    world.sh(`git reset -q --hard ${start}; git clean -qfdx`);
    await body(window, world);
  };
  scenario(name, asUsual, { config });
  scenario(`on the mirror, ${name}`, onMirror, {
    config: `${config}[sandbox]\ndraft = "mirror"\n`,
  });
}
