// After any mix of file operations, the draft must be as good as a plain copy of the tree.
import assert from "node:assert/strict";
import path from "node:path";
import { scenario, sh, snapshot } from "../support/world.js";

const FIRST_SEED = Number(process.env.GALLEY_FIRST_SEED ?? 1);
const SEEDS = Number(process.env.GALLEY_SEEDS ?? 30);
const NAMES = ["a", "b", "c d", "é\\t:,"];

function generator(seed) {
  let state = seed * 7919;
  const next = (limit) => {
    state = (state * 48271) % 2147483647;
    return Math.floor(state / 16) % limit;
  };
  const pick = (list) => list[next(list.length)];
  const name = () => `"./"$'${Array.from({ length: 1 + next(3) }, () => pick(NAMES)).join("/")}'`;
  const parents = (file) => `mkdir -p "$(dirname ${file})"`;
  // Links are never followed, so that both trees stay within themselves.
  const operations = [
    (a) => `${parents(a)} && seq ${next(30)} > ${a}`,
    (a) => `${parents(a)} && seq 5 ${next(40)} > ${a}`,
    (a) => `echo more ${next(9)} >> ${a}`,
    (a) => `sed -i '${1 + next(20)}s/$/ changed/' ${a}`,
    (a) => `printf 'bin\\0\\377${next(9)}' > ${a}`,
    (a) => `rm -rf ${a}`,
    (a) => `mkdir -p ${a}`,
    (a) => `touch ${a}`,
    (a, b) => `mv -T ${a} ${b}`,
    (a, b) => `rm -rf ${b} && ${parents(b)} && mv -T ${a} ${b}`,
    (a, b) => `cp -aT ${a} ${b}`,
    (a) => `test -f ${a} && chmod ${pick(["755", "600", "644", "444"])} ${a}`,
    (a) => `test -d ${a} && chmod ${pick(["755", "700", "775"])} ${a}`,
    (a) => `rm -rf ${a} && mkdir -p ${a} && echo inner > ${a}/${pick(["a", "b"])}`,
    (a) => `rm -rf ${a} && echo flat > ${a}`,
    (a) => `rm -rf ${a} && ln -s /nonexistent/${next(3)} ${a}`,
  ];
  const operation = () => {
    const [a, b] = [name(), name()];
    // Between file systems, as in an overlay, mv fails differently for a path within the other.
    const isNested = [a, b].some((x, at) => x.slice(0, -1).startsWith([b, a][at].slice(0, -1)));
    return pick(operations)(a, isNested ? "./elsewhere" : b);
  };
  const script = (count) =>
    `{ ${Array.from({ length: count }, operation).join("\n")}\n} 2>/dev/null || true`;
  return { script, next };
}

/** What git can tell of a tree: no folders, and only the executable bit. */
function asGitSees(tree) {
  const entries = Object.entries(tree).filter(([, what]) => !what.startsWith("folder"));
  return entries.map(([name, what]) => [
    name,
    what.replace(/^file (\d)\d\d/, (_, owner) => `file ${owner & 1}`),
  ]);
}

for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
  const mode = seed % 3 === 0 ? "bypass" : "ask";
  scenario(
    `seed ${seed}, ${mode}: landing equals a plain copy, and undo restores`,
    async (world) => {
      const { script, next } = generator(seed);
      const [copy, patched] = ["copy", "patched"].map((name) => path.join(world.top, name));
      world.sh(`${script(40)}\ncp -a . ${copy}; cp -a . ${patched}`);
      const original = world.snapshot();
      const commands = Array.from({ length: 1 + next(4) }, () => script(3 + next(12)));
      for (const command of commands) world.sh(command, { cwd: copy });
      const expected = snapshot(copy);

      await world.run(
        commands.map((command) => sh(command)),
        "--mode",
        mode,
      );
      if (mode === "ask") {
        assert.deepEqual(world.snapshot(), original);
        // A patch cannot speak of empty folders, and git will not put a file where one is.
        world.sh("find . -mindepth 1 -type d -empty -delete; git apply --allow-empty", {
          cwd: patched,
          input: (await world.galley("diff")).bytes,
        });
        assert.deepEqual(asGitSees(snapshot(patched)), asGitSees(expected));
        await world.galley("land");
      }
      assert.deepEqual(world.snapshot(), expected);
      assert.match((await world.galley("diff")).stderr, /No change waits/);

      while ((await world.attempt("undo")).status === 0);
      assert.deepEqual(world.snapshot(), original);
    },
  );
}
