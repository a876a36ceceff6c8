// What a case must do, directly and in a draft. A check that fails throws.
import assert from "node:assert/strict";
import { stripVTControlCharacters } from "node:util";
import { PASSWORD } from "./registry.js";
import { EDIT } from "./user.js";

/** The first `test` fails and the second passes, which shows that the edited source ran. */
const stepsOf = ({ install, build, test, more }) => [
  install,
  build,
  test,
  EDIT,
  build,
  test,
  ...more,
];
const FAILING_STEP = 2;

const stepsToBuild = ({ install, build }) => [install, build];

const transcript = (results) =>
  results.map(({ step, status, output }) => `$ ${step}\n${output}\n(status ${status})`).join("\n");

function assertSucceeded(results) {
  const failed = results.filter(({ status }) => status !== 0);
  assert.ok(failed.length === 0, transcript(failed));
}

function outline({ meaningful }, { step, status, output }) {
  const said = step === EDIT ? null : stripVTControlCharacters(output).match(meaningful);
  return { step, status, said: said ?? [] };
}

/** Judges a second build from clean sources, for which the home folder's caches should suffice. */
function assertCached(subject, { results, downloads }) {
  assertSucceeded(results);
  if (!subject.downloadsIntoProject)
    assert.ok(downloads.length === 0, `downloaded again: ${downloads.slice(0, 10).join(" ")}`);
  if (subject.compiles) assert.doesNotMatch(results.at(-1).output, subject.compiles);
}

/** Returns what drafts are compared with. This proves the case itself, with no Galley. */
export async function checkDirectly(user) {
  const { subject } = user;
  const { results, downloads } = await user.directly(stepsOf(subject));
  assertSucceeded(results.filter((_, at) => at !== FAILING_STEP));
  const outlines = results.map((result) => outline(subject, result));
  const [failing, passing] = outlines.filter(({ step }) => step === subject.test);
  assert.notEqual(failing.status, 0);
  assert.ok(failing.said.length > 0 && passing.said.length > 0, transcript(results));
  assert.notDeepEqual(failing.said, passing.said);
  assert.notDeepEqual(downloads, []);
  if (subject.compiles) assert.match(results[1].output, subject.compiles);
  const changes = user.changes();

  user.resetProject();
  assertCached(subject, await user.directly(stepsToBuild(subject)));
  return { outlines, downloads, changes };
}

/** The methods in `DRAFT_CHECKS` run in that order, and the later ones need the first. */
export class DraftChecks {
  constructor(user, direct) {
    Object.assign(this, { user, direct, subject: user.subject, homeBefore: user.listHome() });
  }

  async sameResults() {
    this.first = await this.user.inDraft(stepsOf(this.subject));
    for (const [at, result] of this.first.results.entries()) {
      const expected = this.direct.outlines[at];
      const message = `${transcript([result])}\nDirectly: ${JSON.stringify(expected)}`;
      assert.deepEqual(outline(this.subject, result), expected, message);
    }
    assert.deepEqual(new Set(this.first.downloads), new Set(this.direct.downloads));
  }

  async secondSession() {
    assertCached(this.subject, await this.user.inDraft(stepsToBuild(this.subject)));
  }

  /** A project that saw the first one's cache would download nothing. */
  async otherProject() {
    const { results, downloads } = await this.user.inDraft(
      [this.subject.install],
      this.user.otherProject,
    );
    assertSucceeded(results);
    assert.notDeepEqual(downloads, [], "the other project downloaded nothing");
  }

  /** Commands read it only if the user allows that. Capitals keep masking from hiding a leak. */
  async password() {
    const { settingsFiles } = this.user;
    const { results } = await this.user.inDraft([
      `cat /dev/null ${settingsFiles.join(" ")} | tr a-z A-Z`,
    ]);
    assertSucceeded(results);
    const isShown = results[0].output.includes(PASSWORD.toUpperCase());
    assert.equal(isShown, this.subject.readable !== undefined, transcript(results));
  }

  homeUntouched() {
    assert.deepEqual(this.user.listHome(), this.homeBefore);
  }

  /** The draft's virtualenv, node_modules or build folder lands too, and is tested as it is. */
  async landing() {
    const { user } = this;
    await user.world.galley("land", "--session", this.first.id, "--ignored", ".");
    assert.equal(user.changes(), this.direct.changes);
    const { install, test } = this.subject;
    assertSucceeded((await user.withoutGalleyState([test, install])).results);
  }

  /** Most sessions start so: with the user's own dependencies, build output and caches in place. */
  async afterUsersBuild() {
    const { user, subject } = this;
    user.resetProject();
    assertSucceeded((await user.directly(stepsToBuild(subject))).results);
    assertSucceeded((await user.inDraft([subject.install, EDIT, subject.test])).results);
  }
}

export const DRAFT_CHECKS = {
  sameResults: "same results",
  secondSession: "second session",
  otherProject: "other project",
  password: "password",
  homeUntouched: "home untouched",
  landing: "landing",
  afterUsersBuild: "after your build",
};
