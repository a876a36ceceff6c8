// How a user sets up each real guest, and the calls that its model would make.
import assert from "node:assert/strict";
import os from "node:os";
import path from "node:path";
import { CHECKOUT, call } from "../e2e/support/world.js";

export const KEY = "made-up-key-of-the-user";

/** Codex's model calls its tools from a script. */
const codexScript = (tool, argument) => ({
  calls: [{ name: "exec", input: `text(await tools.${tool}(${JSON.stringify(argument)}));` }],
});

/** `edit` replaces a whole line, and returns a list of replies. `shell` returns one reply. */
export const GUESTS = {
  claude: {
    env: (model) => ({ ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: model.origin }),
    files: {},
    edit: (file_path, old_string, new_string) => [
      call("Read", { file_path }),
      call("Edit", { file_path, old_string, new_string }),
    ],
    shell: (command) => call("Bash", { command }),
  },
  codex: {
    env: (model) => ({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: model.url }),
    files: {},
    edit: (file, from, to) => [
      codexScript(
        "apply_patch",
        `*** Begin Patch\n*** Update File: ${file}\n@@\n-${from}\n+${to}\n*** End Patch\n`,
      ),
    ],
    shell: (cmd) => codexScript("exec_command", { cmd }),
  },
  gemini: {
    env: (model) => ({ GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: model.origin }),
    files: {},
    edit: (file_path, old_string, new_string) => [
      call("replace", { file_path, old_string, new_string, instruction: "Replace the line." }),
    ],
    shell: (command) => call("run_shell_command", { command }),
  },
  opencode: {
    env: (model) => ({ ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: model.url }),
    // Its default model is one of its maker's own service.
    files: { "~/.config/opencode/opencode.json": '{"model": "anthropic/claude-opus-4-7"}' },
    edit: (filePath, oldString, newString) => [
      call("read", { filePath }),
      call("edit", { filePath, oldString, newString }),
    ],
    shell: (command) => call("bash", { command, description: "Run a command" }),
  },
};

/** The folders of a guest's programs and of Node, as scripts/test-guests installs them. */
export const programFolders = (name) =>
  [`build/guests/${name}/node_modules/.bin`, "build/tools/node22/bin"].map((folder) =>
    path.join(CHECKOUT, folder),
  );

/** Makes the world's user one who has this guest, and a key for the scripted model. */
export function setUpGuest(world, name) {
  const interfaces = Object.keys(os.networkInterfaces());
  assert.deepEqual(interfaces, ["lo"], "real guests dial out, so use scripts/test-guests");
  const guest = GUESTS[name];
  delete world.env.GALLEY_BASE_URL;
  delete world.env.GALLEY_MODEL;
  Object.assign(world.env, guest.env(world.model));
  world.env.PATH = [...programFolders(name), world.env.PATH].join(":");
  for (const [file, text] of Object.entries(guest.files)) world.write(file, text);
}
