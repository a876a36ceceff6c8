// The configuration, AGENTS.md and SKILL.md, under the names and in the forms that people save.
import assert from "node:assert/strict";
import fs from "node:fs";
import { GALLEY, call, read, scenario } from "../support/world.js";

const DENY = '[permissions]\ndeny = ["file_read(secret)"]\n';
const crlf = (text) => text.replaceAll("\n", "\r\n");
const FORMS = {
  plain: (text) => text,
  notepad: (text) => `\ufeff${crlf(text)}`,
  little: (text) => Buffer.from(`\ufeff${crlf(text)}`, "utf16le"),
  big: (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

function notices(world) {
  const events = world.events.filter(({ type }) => type === "notice");
  return events.map(({ text }) => text).join("\n");
}

scenario("a misnamed config stops Galley, which names the right path", async (world) => {
  const names = [
    "Config.toml",
    "config.toml.txt",
    "config.toml.toml",
    "CONFIG.TOML ",
    "config.yml",
  ];
  for (const folder of ["~/.config/galley", ".galley"]) {
    const inOtherCase = `${folder.replace("galley", "Galley")}/config.toml`;
    for (const file of [...names.map((name) => `${folder}/${name}`), inOtherCase]) {
      world.write(file, DENY);
      const { status, stderr } = await world.attempt("run", "go");
      assert.equal(status, 1, file);
      assert.ok(stderr.includes(`"${world.path(file)}" is not read`), stderr);
      assert.ok(stderr.includes(`Save it as ${world.path(folder)}/config.toml`), stderr);
      fs.rmSync(world.path(file));
    }
  }
  assert.deepEqual(world.model.requests, []);
});

scenario("so does one at the top of the repository, and a broken link", async (world) => {
  world.commit({ ".galley/Config.toml": DENY, "sub/f": "" });
  const below = await world.finish(world.spawn(GALLEY, ["run", "go"], { cwd: world.path("sub") }));
  assert.match(below.stderr, /Config.toml" is not read/);
  world.sh("rm -r .galley; mkdir -p ~/.config; ln -s ~/dotfiles/galley ~/.config/galley");
  assert.match((await world.attempt("run", "go")).stderr, /galley is a link to .*dotfiles/);
  world.sh("mkdir -p ~/dotfiles/galley; ln -s moved.toml ~/dotfiles/galley/config.toml");
  assert.match((await world.attempt("run", "go")).stderr, /config.toml is a link to moved.toml/);
});

scenario("a second or misplaced config is named, while the real one holds", async (world) => {
  world.write(".galley/config.toml", FORMS.notepad(DENY));
  world.sh("ln -s config.toml .galley/Config.toml; touch secret .galley/config.toml.bak");
  const unread = [".galley/config.toml.txt", ".galley.toml", "~/.galley/config.toml"];
  for (const file of unread) world.write(file, DENY);
  const [result] = await world.run([read("secret")]);
  assert.match(result, /file_read\(secret\)/);
  const named = notices(world).match(/\S+(?= is not read)/g);
  assert.deepEqual(named.sort(), unread.map((file) => world.path(file)).sort());
});

scenario("AGENTS.md is read under any spelling and in any form, once", async (world) => {
  const names = ["agents.md", "Agents.MD", "AGENTS.md.txt", "AGENTS.md.md"];
  for (const [at, save] of Object.values(FORMS).entries()) {
    world.write(names[at], save(`Règle ${at}\n`));
  }
  world.sh("ln -s agents.md AGENTS.md");
  world.write("sub/agents.md", "Règle 4\n");
  world.write("sub/f", "");
  await world.run([read("sub/f")]);
  const rules = world.lastRequest().match(/(?<=Règle )\d/g);
  assert.equal(rules.sort().join(""), "01234");
});

const DESCRIPTIONS = [
  ["\n\n---\ndescription: After blank lines\n---\n", "After blank lines"],
  ["--- \nName: x\nDescription: Capital\n---\n", "Capital"],
  ["---\ndescription: >-\n  Folded\n\n  thé\nname: x\n---\n", "Folded thé"],
  ["---\ndescription: |\n  Two\n  lines\n---\n", "Two lines"],
  ['---\n"description": "Say \\"hi\\" \\u00e9" # why\n---\n', 'Say "hi" é'],
  ["---\ndescription: 'It''s: quoted'\n---\n", "It's: quoted"],
  ["---\ndescription: Use when: asked,\n  or: not\nname: x\n---\n", "Use when: asked, or: not"],
  ["---\ndescription: [Beta] `x` and *y*\n---\n", "[Beta] `x` and *y*"],
  ['---\nargument-hint: [a] [b]\ndescription: "Beside\\ta fault"\n---\n', "Beside a fault"],
  ["---\nmetadata:\n  description: Inner\ndescription: Outer\n---\n", "Outer"],
  ["---\n{name: x, description: In braces}\n---\n", "In braces"],
  ["---\nname: x\n---\n\n# The heading\n", "# The heading"],
  ["No front matter.\nMore.\n", "No front matter."],
];

scenario("a skill keeps its description however it was written and saved", async (world) => {
  const names = ["SKILL.md", "skill.md", "Skill.md", "SKILL.md.txt"];
  const expected = [];
  for (const [at, [text, description]] of DESCRIPTIONS.entries()) {
    for (const [index, [form, save]] of Object.entries(FORMS).entries()) {
      world.write(`.agents/skills/${form}${at}/${names[index]}`, save(text));
      expected.push(`- ${form}${at}: ${description}`);
    }
  }
  const [result] = await world.run([call("skill_load", { name: "big12" })]);
  const listed = world.lastRequest().match(/^- [a-z]+\d+: .*/gm);
  assert.deepEqual(listed.sort(), expected.sort());
  assert.match(result, /No front matter.\nMore./);
  assert.doesNotMatch(notices(world), /is not read/);
});

scenario("a rule that denies a skill's real name holds", async (world) => {
  world.configure('[permissions]\ndeny = ["file_read(**/skill.md)", "file_read(agents.md)"]\n');
  world.write(".agents/skills/s/skill.md", "---\ndescription: SECRET\n---\n");
  world.write("agents.md", "SECRET");
  await world.run([]);
  assert.doesNotMatch(world.lastRequest(), /SECRET/);
});

scenario("the user is told why instructions or a skill are not read", async (world) => {
  world.write("AGENTS.md", Buffer.from("No BOM", "utf16le"));
  world.write(".agents/skills/flat.md", "Not in a folder");
  world.write("~/private.md", "SECRET");
  world.write("~/dotfiles/mine.md", "Linked by the user");
  world.write(".env", "SECRET");
  world.sh(`mkdir -p .agents/skills/{out,env} ~/.config/galley/skills/mine
    ln -s ~/private.md .agents/skills/out/SKILL.md
    ln -s ../../../.env .agents/skills/env/SKILL.md
    ln -s ~/dotfiles/mine.md ~/.config/galley/skills/mine/SKILL.md`);
  const [result] = await world.run([call("skill_load", { name: "mine" })]);
  assert.match(result, /Linked by the user/);
  assert.doesNotMatch(world.lastRequest(), /SECRET/);
  for (const reason of [
    /AGENTS.md is not read: it is not text/,
    /flat.md is not read: a skill is a folder/,
    /out\/SKILL.md is not read: it is hidden, or outside the workspace/,
    /env\/SKILL.md is not read: it is a link, but not to Markdown/,
  ]) {
    assert.match(notices(world), reason);
  }
});
