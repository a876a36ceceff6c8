// Draws each state into build/vscode-screenshots/, to be looked at. Not part of the suite.
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { CHECKOUT, call, edit, read, sh, write } from "../../../tests/e2e/support/world.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const THEMES = {
  dark: ["Dark Modern", "vs-dark"],
  light: ["Light Modern", "vs"],
  contrast: ["Dark High Contrast", "hc-black"],
};

const TODOS = call("todo_write", {
  items: [
    { text: "Find why the test fails", status: "completed" },
    { text: "Fix median and run the tests", status: "in_progress" },
  ],
});
const FIX =
  "    if len(ordered) % 2 == 0:\n        return mean(ordered[middle - 1 : middle + 1])\n";
const GUARD = '    if not values:\n        raise ValueError("no values")\n';
const ANSWER = `\`median\` took the upper middle value of an even count. It now takes the **mean of both**:

\`\`\`python
median([1, 2, 3, 4])  # 2.5, was 3
\`\`\`

I also made \`spread\` refuse an empty list. The tests pass in the draft.`;

async function shoot({ page }, name, locator = page) {
  await page.mouse.move(900, 890);
  await locator.screenshot({ path: path.join(CHECKOUT, `build/vscode-screenshots/${name}.png`) });
}

async function useTheme(window, name) {
  const [theme, kind] = THEMES[name];
  await window.command("Preferences: Color Theme");
  await window.page.getByPlaceholder("Select Color Theme").fill(theme);
  await window.pick(theme);
  await window.page.locator(`.monaco-workbench.${kind}`).waitFor();
}

/** The sidebar at its narrowest, in each theme. */
async function shootSidebar(window, name) {
  for (const theme of ["light", "contrast", "dark"]) {
    await useTheme(window, theme);
    await shoot(window, `${name}-${theme}`, window.page.locator(".part.sidebar"));
  }
}

scenario(
  "a task, from its start to its review",
  async (window, world) => {
    fs.cpSync(path.join(CHECKOUT, "examples/stats"), world.project, { recursive: true });
    world.commit();
    await window.resizeSidebar(280);
    await shoot(window, "welcome", window.page.locator(".part.sidebar"));
    await window.send("The median test fails. Fix it.", [
      { thought: "An even count has two middle values.", ...read("stats.py") },
      TODOS,
      edit("stats.py", "    return ordered[middle]\n", `${FIX}    return ordered[middle]\n`),
      edit("stats.py", "    return max(values)", `${GUARD}    return max(values)`),
      sh("python3 -B -m unittest"),
      { text: ANSWER },
    ]);
    await window.cardTakesAnswers();
    await shootSidebar(window, "question");
    await window.button("Allow once").click();
    await window.says("The tests pass");
    await window.chat.locator(".todos summary").click();
    await window.button("Permissions").click();
    await shootSidebar(window, "answer");
    await window.chat.locator(".todos summary").click();
    await window.button("Permissions").click();

    await window.resizeSidebar(380);
    await window.openChange("stats.py");
    await window.page.getByText("2 of 2").waitFor();
    await shoot(window, "review");
    await window.openFile("stats.py");
    await window.page.keyboard.press("Control+Alt+j");
    await window.cursorReaches("stats.py", 12);
    await window.page.keyboard.press("Control+Alt+j");
    await window.page.locator(".monaco-hover:visible").getByText("% 2").waitFor();
    await window.page.screenshot({
      path: path.join(CHECKOUT, "build/vscode-screenshots/signs.png"),
      animations: "disabled",
      clip: { x: 430, y: 163, width: 800, height: 361 },
    });
  },
  { config: "" },
);

scenario("a plan, a rewind and session tabs", async (window) => {
  const sidebar = window.page.locator(".part.sidebar");
  await window.resizeSidebar(320);
  await window.run([write("notes.txt", "x\n")], "Take notes");
  await window.button("Rewind").click();
  await window.pick("Take notes");
  await window.question.waitFor();
  await shoot(window, "rewind", sidebar);
  await window.answerByKey("n");
  await window.switchMode("Plan");
  await window.send("Plan the fix", [{ text: "1. Mend `median`\n2. Run the tests" }]);
  await window.question.waitFor();
  await shoot(window, "plan", sidebar);
  await window.command("Galley: Open Side Chat");
  await window.says("A side chat");
  await shoot(window, "tabs", sidebar);
  await window.button("Close Side chat").click();
  await window.button("Keep planning").click();
  await window.button("Rewind").waitFor();
});

/** An SSH server of the test's own, which knows the user's key. It never gets as far as a login. */
function serveSsh(world) {
  const folder = world.path("~/server");
  world.sh(`mkdir -p ~/.ssh ~/server; cd ~/server
    ssh-keygen -qt ed25519 -N '' -f host; ssh-keygen -qt ed25519 -N '' -C me@laptop -f ~/.ssh/id_ed25519
    echo "[localhost]:2222 $(cat host.pub)" > ~/.ssh/known_hosts
    printf 'git:*:1000:1000::%s:/bin/sh\\nsshd:*:99:99::/:/bin/false\\n' "$PWD" > passwd`);
  const keys = world.path("~/.ssh/id_ed25519.pub");
  const settings = [
    "ListenAddress=127.0.0.1:2222",
    `HostKey=${folder}/host`,
    `AuthorizedKeysFile=${keys}`,
    "StrictModes=no",
    "PidFile=none",
  ];
  const script = `mount --bind ${folder}/passwd /etc/passwd
    exec setpriv --ambient-caps=-all --inh-caps=-all /usr/sbin/sshd -Def /dev/null -o ${settings.join(" -o ")}`;
  const asGit = ["--map-user=1000", "--map-group=1000", "--keep-caps", "--mount"];
  return once(world.spawn("unshare", [...asGit, "sh", "-ec", script]).stderr, "data");
}

scenario(
  "a host, an SSH key, the model's question and a port",
  async (window, world) => {
    const sidebar = window.page.locator(".part.sidebar");
    await serveSsh(world);
    world.write("server.py", "import http.server\n\nPORT = 3000\n");
    await window.resizeSidebar(300);
    await window.openFile("server.py");
    await window.page.keyboard.press("Control+a");
    await window.send("Start the dev server", [
      sh("curl -sS https://registry.example.invalid/left-pad"),
      sh("git ls-remote ssh://git@localhost:2222/~/repo"),
      call("ask_user", {
        question: "Where should sessions be stored? The app has no database yet.",
        choices: ["SQLite, in a file next to the app", "Postgres", "Signed cookies"],
      }),
      sh("python3 -m http.server 3000", { background: true }),
      window.done(),
    ]);
    for (const [title, name] of [
      ["Allow this host?", "host"],
      ["Use this SSH key?", "ssh-key"],
    ]) {
      await window.question.getByText(title).waitFor();
      await shoot(window, name, sidebar);
      await window.button("Refuse").click();
    }
    await window.button("Postgres").waitFor();
    await shootSidebar(window, "model-question");
    await window.button("Postgres").click();
    await window.notification("Port 3000");
    await window.button(/^Send the open file/).click();
    await window.button("Open port 3000 in the browser").waitFor();
    await shoot(window, "port");
    await window.button(/^Send the open file/).click();
    await window.button(/^Stop python3/).click();
  },
  { config: '[permissions]\nshell = "auto"\n[sandbox]\nallow_hosts = ["localhost:2222"]\n' },
);

scenario("each kind of change, and a finding", async (window, world) => {
  world.commit({
    "old.txt": "moved\n",
    "gone.txt": "x\n",
    "both.txt": "old\n",
    ".gitignore": "out/",
  });
  const finding = { path: "stats.py", line: 13, quote: "return max(values) - min(values)" };
  await window.resizeSidebar(280);
  await window.run([
    sh("rm gone.txt; mv old.txt new.txt; printf '\\0' >logo.png; mkdir out; touch out/a"),
    write("both.txt", "the agent's\n"),
    edit("stats.py", "population variance", "variance"),
    sh("sleep 600", { background: true }),
    sh("ls missing"),
    call("report_finding", {
      ...finding,
      severity: "warning",
      explanation: "An empty list gives an error that names max(), not spread().",
      fix: `${GUARD}    ${finding.quote}`,
    }),
  ]);
  world.save("both.txt", "mine\n");
  await window.run([read("both.txt")]);
  await shootSidebar(window, "busy");
  await window.composer.fill("/re");
  await shoot(window, "commands");
  await window.resizeSidebar(380);
  await window.composer.fill("");
  await window.button("Review").click();
  await window.page.locator(".multiDiffEntry .codelens-decoration a").first().waitFor();
  await useTheme(window, "light");
  await shoot(window, "all-changes");
  await window.openChange("stats.py");
  await window.page.locator(".review-widget:visible").waitFor();
  await shoot(window, "finding");
});

scenario("the commands, and the modes", async (window) => {
  await window.resizeSidebar(380);
  await window.send("/help");
  await window.says("List the commands");
  await window.button(/^Mode: /).click();
  await window.quickInput.getByText("Draft", { exact: true }).waitFor();
  await shoot(window, "help-and-modes");
});

/** The sidebar in the light theme and the dark one. */
async function shootBoth(window, name, prepare) {
  for (const theme of ["light", "dark"]) {
    await useTheme(window, theme);
    await prepare?.();
    const file = path.join(CHECKOUT, `build/vscode-screenshots/${name}-${theme}.png`);
    await window.page.locator(".part.sidebar").screenshot({ path: file });
  }
}

scenario(
  "the chat when things go wrong",
  async (window, world) => {
    await window.resizeSidebar(300);
    await window.send("Clean up the build", [
      { status: 401, body: { error: { message: "Bad key" } } },
    ]);
    await window.button("Try Again").waitFor();
    await shootBoth(window, "failure", () => window.transcript.locator(".user").hover());
    const steps = Array.from({ length: 40 }, (_, index) => `rm -f build/part-${index}.o`);
    world.model.script = [sh(steps.join("\n")), { hangAfter: 0 }];
    await window.button("Try Again").click();
    await window.cardTakesAnswers();
    await window.composer.fill("Use make clean");
    await shootBoth(window, "long-command");
    await window.composer.press("Enter");
    await becomes(() => world.model.script.length, 0);
    await window.send("And then run the tests, with coverage");
    await window.button("Retry").waitFor();
    await shootBoth(window, "silent");
    await window.button("Stop").click();
    await window.command("Galley: Fork Session");
    await window.says("A fork of");
    await shootBoth(window, "stopped");
    await window.button(/^Close Fork/).click();
    await window.send("/help");
    await window.says("List the commands");
    await shootBoth(window, "help");
    await window.send("/permissions");
    await window.chat.locator(".listing").waitFor();
    await shootBoth(window, "listing");
  },
  { config: "" },
);

scenario(
  "no model",
  async (window) => {
    await window.button("Set Up a Model").waitFor();
    await shootBoth(window, "no-model");
  },
  { config: null },
);

scenario("commits, before and after a rejection", async (window, world) => {
  world.commit();
  await window.resizeSidebar(320);
  await window.run([
    sh(`echo "PORT = 3000" > settings.py; git add -A
      git commit -qm "Add the settings" -m "The port was in three places."
      git checkout -qb logging; echo "import logging" > log.py; git add -A; git commit -qm "Log"`),
  ]);
  await window.rows.last().click({ position: { x: 60, y: 10 } });
  await window.page.locator(".codelens-decoration a").first().waitFor();
  await shoot(window, "commits");
  await window.rowAction("log.py", "Reject");
  await window.rowAction("settings.py", "Accept");
  await window.notification("cannot land");
  await window.page.locator(".codelens-decoration a", { hasText: "Redo" }).waitFor();
  await shoot(window, "blocked-commits");
});
