// The card for a host that a running command waits for.
import assert from "node:assert/strict";
import { after, sh, until } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

scenario("a host's card is answered, or goes when its command ends", async (window, world) => {
  let isGone = false;
  await window.send("go", [
    sh("curl -s http://one.invalid"),
    sh("curl -s http://two.invalid & until [ -e end ]; do sleep 0.02; done; kill $!"),
    after(() => until(() => isGone), window.done()),
  ]);
  const subject = window.question.locator(".subject");
  await becomes(() => subject.textContent(), "one.invalid");
  assert.deepEqual(await window.accessibilityFaults(), []);
  await window.button("Refuse").click();
  await becomes(() => subject.textContent(), "two.invalid");
  world.write("end", "");
  await window.question.waitFor({ state: "detached" });
  isGone = true;
  await window.finished();
  assert.match(world.results()[0], /does not allow it/);
});
