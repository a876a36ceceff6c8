// A developer's everyday commands in GNU Binutils, in the draft and outside Galley.
import assert from "node:assert/strict";
import { after, sh } from "../e2e/support/world.js";
import { openOn } from "./support/client.js";
import { median, runBare } from "./support/measure.js";
import { untilIdle } from "./support/processes.js";
import { amount } from "./support/table.js";
import { copyInput } from "./support/trees.js";

/** The draft has a change waiting, as it does when an agent builds and tests. */
const EDIT = "echo '/* An edit. */' >> gas/read.c";

/** `proof` finds what shows that a command did its work. Both sides must print the same there. */
const JOBS = [
  { what: "`git status`", command: "git status --short", proof: /^ M gas\/read\.c\n(?:.. .*\n)*/ },
  {
    what: "`grep -r`",
    command: "grep -rI --exclude-dir=.git bfd_get_section_by_name . | wc -l",
    proof: /^[1-9]\d\d+\n/,
  },
  {
    what: "A compile",
    command: "touch gas/{expr,macro,read,symbols,write}.c && make -s -C gas V=0 all-am",
    proof: /(?: {2}CC .*\n){5} {2}CCLD +as-new\n/,
  },
  {
    what: "A no-op build",
    command: "make -s all-gas",
    proof: /^(?![^]*\bCC(LD)? )[^]*Making all in po\n/,
  },
  {
    what: "A test run",
    command: "make -s -C gas check-DEJAGNU RUNTESTFLAGS=cfi.exp",
    proof: /# of expected passes\s+\d\d+\n/,
  },
];

/** The first round fills the caches, and does not count. Each bare run precedes Galley's. */
async function timeJob(client, direct, { command, proof }, runs) {
  const bare = [];
  const runDirectly = async () => {
    await untilIdle(client.child.pid);
    bare.push(runBare(client.world, command, direct));
  };
  // Galley ends a turn that keeps repeating one call, so a comment makes each call differ.
  const { results, callMs } = await client.turn(
    Array.from({ length: runs + 1 }, (_, at) => after(runDirectly, sh(`${command} # ${at}`))),
  );
  results.forEach((result, at) => {
    assert.match(result, /\[exit status 0\]/);
    assert.match(result, proof);
    assert.equal(result.match(proof)[0], bare[at].output.match(proof)?.[0]);
  });
  const bareMs = bare.map(({ ms }) => ms);
  return {
    bareMs: median(bareMs.slice(1)),
    ratio: median(callMs.map((ms, at) => ms / bareMs[at]).slice(1)),
  };
}

async function rowsOn(world, draft, direct, runs) {
  const client = await openOn(world, draft, { isExtended: true });
  const { changes } = await client.listChanges(EDIT);
  assert.equal(changes.length, 1);
  world.sh("sync --file-system .");
  const rows = [];
  for (const job of JOBS) {
    const { bareMs, ratio } = await timeJob(client, direct, job, runs);
    rows.push([
      `${job.what} on the ${draft}, against ${amount(bareMs, "ms")} outside`,
      ratio,
      "×",
      1.1,
    ]);
  }
  await client.close();
  return rows;
}

export async function realTree(world, { draft, runs = 5 }) {
  // The bare runs have a copy of their own, since Galley would take their output for the user's saves.
  const direct = world.path("~/direct");
  copyInput(world, "binutils", [world.project, direct]);
  world.sh(EDIT, { cwd: direct });
  const rows = [];
  for (const each of draft ? [draft] : ["overlay", "mirror"]) {
    rows.push(...(await rowsOn(world, each, direct, runs)));
  }
  return rows;
}
