// A turn of mixed calls, for long runs.
import { call, edit, read, sh, write } from "../e2e/support/world.js";

/** Each call of a turn, with what its result must match. It takes `folder` to version `next`. */
export function stepsOfTurn(folder, next) {
  const [old, fresh] = [`version ${next - 1};`, `version ${next};`];
  return [
    [read(`${folder}/notes`), old],
    [edit(`${folder}/notes`, old, fresh), "1 replacement"],
    [call("file_search", { pattern: "version", path: folder }), fresh],
    [sh(`cp ${folder}/notes ${folder}/copy; head -1 ${folder}/copy`), fresh],
    [read("shared", { offset: next, limit: 20 }), `line ${next}\n`],
    [write(`${folder}/scratch`, fresh), "Created"],
    [call("file_list", { path: folder }), "scratch"],
    [sh(`rm ${folder}/scratch; setsid sleep 300 & seq 500`), "\n500\n"],
    [read(`${folder}/missing`), "does not exist"],
    [sh(`echo ${next} > ${folder}/count`), "exit status 0"],
  ];
}

export const CALLS_PER_TURN = stepsOfTurn("", 1).length;
