// What `galley run` does with its standard input.
import assert from "node:assert/strict";
import { once } from "node:events";
import { SHELL_PROMPT, Tmux } from "../support/tmux.js";
import { DONE, GALLEY, scenario, sh } from "../support/world.js";

/** Runs a line of bash, in which `galley` is the program under test. */
function script(world, line) {
  world.model.script = [{ ...DONE, repeat: true }];
  return world.finish(world.spawn("bash", ["-c", line.replaceAll("galley", GALLEY)]));
}

scenario("piped text goes with the task, without its secrets", async (world) => {
  const secret = "Zq8vT2mXw5Lr9KdB3nYc";
  world.commit({ "a.txt": "one\n", ".gitignore": ".env\n", ".env": `API_TOKEN=${secret}\n` });
  world.write("a.txt", `two ${secret}\n`);
  const { stderr } = await script(world, "git diff | galley run explain");
  assert.match(stderr, /Standard input goes with the task: 7 lines/);
  assert.match(world.lastMessage(), /explain[^]*-one\n\+two \[secret:API_TOKEN\]/);
});

scenario("secrets from outside the project are found by name and by shape", async (world) => {
  world.write("~/other/.env", "DB_PASSWORD=plainlyhorsestaple\n");
  await script(world, "galley run why <~/other/.env");
  assert.match(world.lastMessage(), /DB_PASSWORD=\[secret:DB_PASSWORD\]/);

  const token = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"}`;
  const [kind, body] = ["RSA PRIVATE KEY", "MIIEow7Kx2Qz".repeat(5)];
  const key = `-----BEGIN ${kind}-----\n${body}\n-----END ${kind}-----`;
  world.write("~/log", `API_TOKEN=Zq8vT2mXw5Lr9KdB3nYc\nsent ${token} twice\n${key}\nthe end\n`);
  const { stderr } = await script(world, "cat ~/log | galley run why");
  assert.match(world.lastMessage(), /API_TOKEN=\[secret:API_TOKEN\][^]*GitHub token[^]*the end/);
  assert.doesNotMatch(world.lastRequest(), /Zq8vT2|aB3dE6|MIIEow/);
  assert.match(stderr, /Left out of standard input/);
});

scenario("input that stays open, or that a command cannot use, is named", async (world) => {
  world.model.script = [DONE];
  const child = world.spawn(GALLEY, ["run", "go"]);
  child.stdin.write("some words\n");
  assert.deepEqual(await once(child, "exit"), [0, null]);
  assert.match(world.lastMessage(), /some words\s+\[The input had not ended here/);

  const { stderr } = await script(world, "echo words | galley run /help");
  assert.match(stderr, /\/help does not read standard input/);
});

scenario("other encodings are converted, and what cannot be sent is named", async (world) => {
  await script(world, "printf 'café\\r\\n' | iconv -t UTF-16 | galley run go");
  assert.match(world.lastMessage(), /café/);
  assert.match((await script(world, "head -c 99 /dev/zero | galley run go")).stderr, /not text/);
  const { stderr } = await script(world, "seq 100000 | galley run go");
  assert.match(stderr, /100000 lines, less .* in the middle/);
  assert.ok(/\n1\n2\n[^]*left out here[^]*\n100000$/m.test(world.lastMessage()));
});

scenario(
  "a slow pipeline is waited for, and a pipe that was only handed on is not",
  async (world) => {
    const slow = "(until grep -qs Waiting ~/notices; do sleep 0.05; done; echo late words)";
    await script(world, `${slow} | galley run go 2>~/notices`);
    assert.match(world.lastMessage(), /late words/);

    world.model.script = [DONE];
    const [status] = await once(world.spawn(GALLEY, ["run", "go"]), "exit");
    assert.equal(status, 0);
  },
);

scenario("a loop over the lines of a file keeps them", async (world) => {
  world.write("tasks", "first task\nsecond task\n");
  await script(world, 'while read task; do galley run "$task"; done <tasks');
  const sent = world.model.requests.map(({ messages }) => messages.at(-1).content);
  assert.deepEqual(
    sent.map((message) => message.match(/\w+ task$/gm)),
    [["first task"], ["second task"]],
  );
});

scenario("after a typed pipeline, questions are asked at the terminal", async (world) => {
  world.model.script = [sh("echo $((6 * 7))"), DONE];
  const tmux = await Tmux.start(world);
  await tmux.send("echo piped words | galley run explain");
  await tmux.expect("Run it?");
  await tmux.send("y");
  await tmux.expect("│ 42", "Done.", SHELL_PROMPT);
  assert.match(world.lastRequest(), /piped words/);

  await tmux.clear();
  world.model.script = [sh("true"), DONE];
  await tmux.send("true | galley run explain");
  await tmux.expect("Standard input is empty", "Run it?");
  await tmux.send("y");
  await tmux.expect("Done.", SHELL_PROMPT);
});
