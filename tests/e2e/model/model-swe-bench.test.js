// Predictions for SWE-bench's format, from a scripted model and a local repository.
import assert from "node:assert/strict";
import { refusal } from "../support/models.js";
import { CHECKOUT, DONE, GALLEY, scenario, sh, snapshot, write } from "../support/world.js";

const CLONE = "~/clones/acme__calc";

/** Returns the base commit. A later one has the solution. */
function makeInstances(world, changes = [{}]) {
  world.write(`${CLONE}/calc.py`, "wrong\n");
  world.write(`${CLONE}/old.txt`, "a\r\n");
  world.write(`${CLONE}/latin.txt`, Buffer.from("caf\xe9\n", "latin1"));
  world.write(`${CLONE}/.gitignore`, "*.pyc\n");
  const commit = world
    .sh(
      `git init -q; git add -A; git commit -qm base; git rev-parse HEAD
       echo GOLD > calc.py; git commit -qam GOLD; git tag later`,
      { cwd: world.path(CLONE) },
    )
    .trim();
  const instances = changes.map((change, index) => ({
    instance_id: `acme__calc-${index + 1}`,
    repo: "acme/calc",
    base_commit: commit,
    problem_statement: "It adds wrongly.",
    patch: "GOLD",
    test_patch: "GOLD",
    hints_text: "GOLD",
    FAIL_TO_PASS: '["GOLD"]',
    ...change,
  }));
  world.write("~/data/all.jsonl", instances.map((each) => JSON.stringify(each)).join("\r\n"));
  world.write("~/data/all.json", JSON.stringify(instances, null, 1));
  return commit;
}

function evaluate(world, ...more) {
  world.env.GALLEY_BINARY = GALLEY;
  const args = ["--instances", world.path("~/data/all.jsonl"), "--repos", world.path("~/clones")];
  args.push("--predictions", "out.jsonl", ...more);
  return world.finish(world.spawn(process.execPath, [`${CHECKOUT}/tests/eval/run.js`, ...args]));
}

const predictions = (world) => world.read("out.jsonl").split("\n").slice(0, -1).map(JSON.parse);

scenario(
  "a prediction applies to the base commit, and the solution stays unseen",
  async (world) => {
    const commit = makeInstances(world);
    world.sh("git config --global diff.noprefix true");
    world.configure('[sandbox]\nreadable = ["~/data", "~/clones"]\n');
    const work = String.raw`echo right > calc.py; git commit -qam fix; printf 'b\r\n' >> old.txt
    printf '\0\377' > new.bin; printf 'th\351\n' >> latin.txt; echo x > 'a b'; chmod +x 'a b'`;
    world.model.script = [
      sh(`git log --all --oneline; git cat-file --batch-all-objects --batch | strings; git remote -v
        cat ${world.path("~/data/all.jsonl")} ${world.path(CLONE)}/calc.py`),
      sh(`${work}; touch ignored.pyc`),
      DONE,
    ];
    const { status, stdout, stderr } = await evaluate(world);
    assert.equal(status, 0, stderr);
    assert.match(stdout, /acme__calc-1 +5 +2 [^]*predictions for 1 of 1/);
    assert.match(world.lastRequest(), /It adds wrongly[^]* base\n/);
    assert.doesNotMatch(world.lastRequest(), /GOLD/);

    const [{ model_patch: patch, ...rest }] = predictions(world);
    assert.deepEqual(rest, { instance_id: "acme__calc-1", model_name_or_path: "galley--scripted" });
    const checkOut = (name) =>
      `git clone -q ${CLONE} ${name}; cd ${name}; git checkout -q ${commit}`;
    world.sh(`${checkOut("applied")}; git apply`, { input: patch });
    world.sh(`${checkOut("expected")}; ${work}`);
    assert.deepEqual(snapshot(world.path("applied")), snapshot(world.path("expected")));
  },
);

scenario("a run goes on where it ended, and a limit keeps the work so far", async (world) => {
  makeInstances(world, [
    {},
    { base_commit: "0".repeat(40) },
    { problem_statement: "long\n".repeat(30_000) },
  ]);
  world.model.script = [DONE, refusal("who?", 401)];
  const first = await evaluate(world);
  assert.equal(first.status, 1);
  assert.match(first.stderr, /acme__calc-2: git failed[^]*did not answer[^]*who\?/);
  assert.deepEqual(
    predictions(world).map((each) => each.model_patch),
    [""],
  );

  world.model.script = [{ ...write("calc.py", "right\n"), repeat: true }];
  const second = await evaluate(
    world,
    "--steps",
    "1",
    "--instances",
    world.path("~/data/all.json"),
  );
  assert.match(second.stdout, /ending\nacme__calc-3 +1 .*\n\n.* 2 of 3/);
  assert.match(world.lastRequest(), /long\nlong\n/);
  assert.match(predictions(world)[1].model_patch, /^-wrong\n\+right\n/m);
});

scenario("bad input is named before a model is asked", async (world) => {
  makeInstances(world);
  const faultOf = async (...args) => (await evaluate(world, ...args)).stderr;
  assert.match(await faultOf("nope"), /has no instance nope/);
  assert.match(await faultOf("--repos", "."), /no clone named acme__calc/);
  assert.match(await faultOf("--predictions", "out.txt"), /ends in \.jsonl/);
  assert.match(
    await faultOf("--predictions", world.path("~/data/all.jsonl")),
    /other than predictions/,
  );
  world.write("~/data/all.jsonl", '{"instance_id": "../x"}');
  assert.match(await faultOf(), /Instance 1 of .* has no valid instance_id/);
  world.write("~/data/all.jsonl", "\n{");
  assert.match(await faultOf(), /all\.jsonl:2 is not valid JSON/);
  assert.equal(world.model.requests.length, 0);
});
