// The real guests' own terminal interfaces, through `galley guest NAME` in tmux.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { SHELL_PROMPT, Tmux } from "../e2e/support/tmux.js";
import { guestScenario } from "./scenario.js";

/**
 * What each guest shows at its first start, and then about the edit, each with the keys that agree.
 * The last step of `start` shows that it takes a task.
 */
const SCREENS = {
  claude: {
    start: [
      ["Choose the text style", "Enter"],
      ["Security notes", "Enter"],
      ["❯ No, exit", "Down", "Enter"],
      ["shift+tab"],
    ],
    edit: [],
    // Its auto mode runs this unasked only if the service's verdict has come through the key proxy.
    more: (guest) => [guest.shell("sh -c 'echo ran > $TMPDIR/x' && cat $TMPDIR/x | rev")],
    result: /nar\b/,
    quit: "/exit",
  },
  codex: {
    start: [["Trust this folder?", "Enter"], [/Ask Codex to do[^]*w\/app/]],
    edit: [],
    quit: "/quit",
  },
  gemini: {
    start: [["Do you trust", "Enter"], [/is restarting[^]*Tips for[^]*Type your message/]],
    edit: [["Apply this change?", "Enter"]],
    quit: "/quit",
  },
  opencode: { start: [["Ask anything"]], edit: [], quit: "/exit" },
};

/**
 * Claude Code ignores keys in the first moments of a question, and Gemini CLI an Enter that closely
 * follows a paste. Neither shows when that is over.
 */
const READING_MS = 1500;

/** Waits for each text, and presses its keys. GALLEY_SCREENS=1 prints what was shown. */
async function follow(tmux, steps) {
  for (const [wanted, ...keys] of steps) {
    const screen = await tmux.expect(wanted);
    if (process.env.GALLEY_SCREENS) console.log(screen);
    if (keys.length === 0) continue;
    await sleep(READING_MS);
    await tmux.press(...keys);
  }
}

async function enter(tmux, line) {
  await tmux.paste(line);
  await follow(tmux, [[line, "Enter"]]);
}

guestScenario("its own terminal interface edits only the draft", async (world, guest) => {
  world.commit({ "tool.txt": "old text\n" });
  const before = world.snapshot({ git: true });
  const screens = SCREENS[guest.name];
  const work = [
    ...guest.edit("tool.txt", "old text", "new text"),
    ...(screens.more?.(guest) ?? []),
  ];
  world.model.script = [...work, { text: "It is done." }];
  const tmux = await Tmux.start(world, { columns: 100, rows: 40 });
  await tmux.send(`galley guest ${guest.name}`);
  await follow(tmux, screens.start);
  await enter(tmux, "Change the text");
  await follow(tmux, [...screens.edit, ["It is done."]]);
  if (screens.result) assert.match(world.model.requests.at(-1).text, screens.result);
  assert.match((await world.galley("diff")).stdout, /^-old text\n\+new text$/m);
  assert.deepEqual(world.snapshot({ git: true }), before);

  await enter(tmux, screens.quit);
  await follow(tmux, [["Accept? ["]]);
  await tmux.send("y");
  await tmux.expect("Landed 1 change", SHELL_PROMPT);
  assert.equal(world.read("tool.txt"), "new text\n");
});
