// Secret values reach programs and the user's review, but no model, transcript or log.
import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { openGate } from "../support/gates.js";
import { AUTO, logged, stdio, use, WAIT } from "../support/mcp.js";
import { cast, heard, start } from "../support/subagents.js";
import { after, call, DONE, edit, read, scenario, sh, until, write } from "../support/world.js";

const mask = (name) => `[secret:${name}]`;
const TOKEN = "q7Zr2Lm9Xw4Tb8Kd1Vn6Hs3J";
const OTHER = "f5Gp0Yc8Ue2Ri7Oa4Nk9Bw1M";
const THIRD = "t3Dx6Qh1Sv9Ej5Wl8Cz2Pm7A";
const ENV = `PORT=3000\nAPI_TOKEN="${TOKEN}"\nDB_PASSWORD=postgres\n`;
const SHOWN = `PORT=3000\nAPI_TOKEN="${mask("API_TOKEN")}"\nDB_PASSWORD=${mask("DB_PASSWORD")}\n`;
const search = (pattern) => call("file_search", { pattern });

/** No six bytes of a secret are in what the model got, in the store, or in `more`. */
function assertNoLeak(world, secrets, more = world.events) {
  const places = {
    requests: world.model.requests.map(({ raw }) => raw).join(),
    store: world.query("SELECT data FROM events; SELECT title FROM sessions").join(),
    more: JSON.stringify(more ?? ""),
  };
  for (const [place, text] of Object.entries(places)) {
    for (const secret of secrets) {
      for (let at = 0; at + 6 <= secret.length; at++) {
        assert.ok(!text.includes(secret.slice(at, at + 6)), `${secret} is in ${place}`);
      }
    }
  }
}

scenario("programs get the values, and the model only their names", async (world) => {
  Object.assign(world.env, { DATABASE_URL: `postgres://u:${OTHER}@h/db`, CI_TOKEN: THIRD });
  world.configure('[sandbox]\nenv_pass = ["CI_TOKEN"]\n');
  world.commit({
    ".env": ENV,
    ".env.example": "API_TOKEN=put-a-token-1-here\n",
    "AGENTS.md": TOKEN,
  });
  const [file, env, lines, found, loaded, example] = await world.run([
    sh("cat .env"),
    sh("env"),
    read(".env"),
    search("^API_TOKEN"),
    sh('. ./.env; echo "${#API_TOKEN} ${#CI_TOKEN} postgres is up"'),
    read(".env.example"),
  ]);
  assert.ok(file.startsWith(SHOWN), file);
  assert.match(file, /is a mask for a secret value/);
  assert.ok(env.includes(`DATABASE_URL=postgres://u:${mask("DATABASE_URL")}@h/db\n`), env);
  assert.ok(env.includes(`CI_TOKEN=${mask("CI_TOKEN")}\n`), env);
  assert.equal(lines.replace(/^\d\t/gm, ""), SHOWN);
  assert.ok(found.includes(`.env:2:API_TOKEN="${mask("API_TOKEN")}"`), found);
  assert.match(loaded, /^24 24 postgres is up/);
  assert.match(example, /put-a-token-1-here/);
  const exported = await world.galley("sessions", "export");
  assertNoLeak(world, [TOKEN, OTHER, THIRD], [world.events, exported.stdout]);
});

scenario("a secret that is split or cut short is masked all the same", async (world) => {
  world.commit({
    ".env": ENV,
    search: `${"-".repeat(290)}${TOKEN}\n`,
    read: `${"-".repeat(1990)}${TOKEN}\n`,
  });
  const split = `. ./.env; printf %s "\${API_TOKEN:0:7}"; sleep 0.1; echo "\${API_TOKEN:7}"`;
  const editor = await Editor.open(world);
  const results = await editor.run([
    sh(split),
    sh(`${split}; sleep 0.2`, { background: true }),
    call("shell_output", { id: 1, wait_s: 10 }),
    sh(". ./.env; for i in {1..2000}; do printf %s $API_TOKEN; done"),
    sh("head -c 35 .env"),
    search("^---"),
    read("read"),
    read("read", { column: 1995 }),
  ]);
  assert.ok(results[0].startsWith(`${mask("API_TOKEN")}\n`), results[0]);
  assert.match(results[3], /left out/);
  assertNoLeak(world, [TOKEN], editor.received);
});

scenario("env files are found at any depth, and when they appear or change", async (world) => {
  world.commit({ ".gitignore": ".env*\nprivate/\n", "a/b/keep": "" });
  world.write("private/deep/prod.env", Buffer.from(`\ufeffA_TOKEN=${TOKEN}\r\n`, "utf16le"));
  world.write("reversed", [...THIRD].reverse().join(""));
  const remote = "h4Kq8Lr2Xs6Yt0Zu";
  world.sh(`git remote add origin https://me:${remote}@example.invalid/r`);
  const results = await world.run([
    sh("iconv -f utf16 -t utf8 private/deep/prod.env; git remote -v"),
    after(() => world.write("a/b/.env.local", `B_TOKEN=${OTHER}\n`), sh("cat a/b/.env.local")),
    sh("mkdir c; echo C_TOKEN=$(rev reversed) | tee c/.env"),
    after(() => world.save("a/b/.env.local", "B_TOKEN=r0tat3d-v4lu3\n"), sh("cat a/b/.env.local")),
  ]);
  const names = ["A_TOKEN", "B_TOKEN", "C_TOKEN", "B_TOKEN#2"];
  names.forEach((name, at) => assert.ok(results[at].includes(mask(name)), results[at]));
  assertNoLeak(world, [TOKEN, OTHER, THIRD, remote, "r0tat3d-v4lu3"]);
});

scenario("an edit keeps the real values, and the review shows them", async (world) => {
  const saved = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  world.commit({ ".env": saved(ENV) });
  const renamed = (text) => `# New\n${text.replace("API_TOKEN=", "NEW_TOKEN=")}`;
  const [, ...results] = await world.run([
    read(".env"),
    edit(".env", `3000\nAPI_TOKEN="${mask("API_TOKEN")}"`, `1\nAPI_TOKEN="${mask("API_TOKEN")}"`),
    edit(".env", "DB_PASSWORD", "PGPASSWORD"),
    edit(".env", "secret", "public", { replace_all: true }),
    write(".env", renamed(SHOWN)),
  ]);
  assert.deepEqual(
    results.map((result) => result.split(" ")[0]),
    ["Edited", "Edited", "Nothing", "Rewrote"],
  );
  assert.ok((await world.galley("diff")).stdout.includes(`+NEW_TOKEN="${TOKEN}"`));
  await world.galley("land");
  assert.equal(world.read(".env"), saved(renamed(ENV)));
  assertNoLeak(world, [TOKEN]);
});

scenario("a mask lands in no file, and brings its secret into none", async (world) => {
  world.configure(AUTO + stdio(world, "s"));
  world.commit({ ".gitignore": ".env\n", "app.js": "old\n", "doc.md": `${mask("NAME")}\n` });
  world.write(".env", ENV);
  const [, , ...results] = await world.run(
    [
      WAIT,
      read(".env"),
      write(".env.example", SHOWN),
      edit("app.js", "old", mask("API_TOKEN")),
      edit(".env", "3000", mask("INVENTED")),
      sh(`echo '${mask("API_TOKEN")}' >> app.js`),
      use("s", "env", { name: mask("API_TOKEN") }),
      sh("printf '[secret:%s]' API_TOKEN | tee .env app.js new; echo fine > other"),
      edit("doc.md", "]\n", "] is a mask\n"),
      edit("doc.md", mask("NAME"), `${mask("NAME")} is a mask`),
    ],
    "--mode",
    "bypass",
  );
  for (const result of results.slice(0, 3)) assert.match(result, /^Nothing changed: .* is a mask/);
  for (const result of results.slice(3, 5)) assert.match(result, /^Not run: .* is a mask/);
  assert.equal(results[5].match(/was taken back/g).length, 3);
  assert.deepEqual(logged(world, "s", "tools/call"), []);
  assert.equal(world.sh("git status --short"), " M doc.md\n?? other\n");
  assert.deepEqual([world.read(".env"), world.waiting], [ENV, []]);
});

scenario("taking back a mask keeps the file's earlier change", async (world) => {
  world.commit({ ".env": ENV, f: "old\n" });
  const [, , , text] = await world.run([
    read(".env"),
    edit("f", "old", "new"),
    sh("printf '[secret:%s]' API_TOKEN >> f"),
    sh("cat f"),
  ]);
  assert.equal(text, "new\n[exit status 0]");
  await world.galley("land");
  assert.equal(world.read("f"), "new\n");
});

scenario("prompts, attachments, !cmd and unsaved text are masked", async (world) => {
  world.env.SERVICE_TOKEN = OTHER;
  world.commit({ ".env": ENV, f: "" });
  const adapter = await Adapter.open(world);
  const send = (...prompt) => adapter.request("session/prompt", { prompt });
  await send({ type: "text", text: "!printenv SERVICE_TOKEN; cat .env" });
  world.model.script = [DONE];
  const resource = { uri: "file:///elsewhere/.env", text: `FAR_TOKEN=${THIRD}\n` };
  await send({ type: "text", text: `Is ${TOKEN} right?` }, { type: "resource", resource });
  for (const name of ["SERVICE_TOKEN", "API_TOKEN", "FAR_TOKEN"]) {
    assert.ok(world.lastMessage().includes(mask(name)), name);
  }
  const typed = "u8Ns4Bv7Mx1Ck5Jd";
  adapter.type(".env", `${ENV}TYPED_TOKEN=${typed}\n`);
  const [found] = await adapter.run([search("TYPED")]);
  assert.ok(found.includes(mask("TYPED_TOKEN")), found);
  assertNoLeak(world, [TOKEN, OTHER, THIRD, typed], adapter.received);
});

scenario("a rejection and a code review quote no secret, not even an old one", async (world) => {
  world.commit({ ".env": `OLD_TOKEN=${OTHER}\n`, f: "" });
  world.write(".env", ENV);
  world.model.script = [DONE];
  await world.galley("review");
  assert.ok(world.lastMessage().includes(`-OLD_TOKEN=${mask("OLD_TOKEN")}`), world.lastMessage());

  await world.run([sh(". ./.env; printf '%290s%s\\n' x $API_TOKEN > f")]);
  await world.galley("discard");
  await world.run([], "--session", world.sessionId);
  assert.ok(world.lastMessage().includes("rejected"), world.lastMessage());
  assertNoLeak(world, [TOKEN, OTHER]);
});

scenario("the log is masked", async (world) => {
  world.env.SERVICE_TOKEN = TOKEN;
  world.write(`${TOKEN}/f`, "");
  const editor = await Editor.start(world);
  let log = "";
  editor.child.stderr.on("data", (chunk) => (log += chunk));
  await editor.newSession({ cwd: world.path(TOKEN) });
  await until(() => log.includes(`/app/${mask("SERVICE_TOKEN")}`));
  assert.ok(!log.includes(TOKEN), log);
});

scenario("an env file that commands were allowed to read is masked", async (world) => {
  world.write("~/sibling/api/.env", ENV);
  world.write("~/once/.env", `ONCE_TOKEN=${OTHER}\n`);
  world.configure(`[sandbox]\nreadable = ["${world.path("~/sibling")}"]\n`);
  const editor = await Editor.open(world);
  const [listed, once] = await editor.run([
    sh(`cat ${world.path("~/sibling/api/.env")}`),
    sh(`cat ${world.path("~/once/.env")}`, { allow_read: world.path("~/once"), reason: "to see" }),
  ]);
  assert.ok(listed.startsWith(SHOWN), listed);
  assert.ok(once.includes(mask("ONCE_TOKEN")), once);
  assertNoLeak(world, [TOKEN, OTHER], editor.received);
});

scenario("a secret is masked in base64 and hex, however it wraps", async (world) => {
  world.commit({ ".env": `API_TOKEN=${TOKEN}\n` });
  const encode = (encoder) =>
    sh(`for n in {0..60}; do { head -c $n /dev/zero; cat .env; } | ${encoder}; done | tail -n 150`);
  const results = await world.run([
    encode("base64"),
    encode("basenc --base16"),
    encode("od -vAn -tx1"),
  ]);
  const decoded = [
    ...[0, 1, 2, 3].map((skipped) =>
      Buffer.from(results[0].replace(/\s|=/g, "").slice(skipped), "base64"),
    ),
    ...results.slice(1).map((text) => Buffer.from(text.replace(/\[.*?\]|[^\da-f]/gi, ""), "hex")),
  ];
  assert.match(results[0], /\[secret:API_TOKEN\.base64.*\]\n\[secret:API_TOKEN\.base64/);
  for (const result of results.slice(1)) assert.match(result, /\[secret:API_TOKEN\.hex/);
  assertNoLeak(
    world,
    [TOKEN],
    decoded.map((bytes) => bytes.toString("latin1")),
  );
});

scenario("a weak password is masked where a command prints its variable", async (world) => {
  const env = "DB_PASSWORD=postgres\nPW=postgres\nDB=postgres://u:postgres@h/postgres\n";
  world.commit({ ".env": env, "postgres/f": "" });
  const commands = {
    "echo $DB_PASSWORD": "*",
    'echo "it is ${PW}."': "it is *.",
    "grep ^PW .env | cut -d= -f2": "*",
    "PGPASSWORD=$PW sh -c 'echo user postgres'": "user postgres",
    "echo $DB": "postgres://u:*@h/postgres",
    "echo ${DB#*//}": "u:*@h/postgres",
    "echo $DB | cut -d: -f3 | cut -d@ -f1": "*",
    ls: "postgres",
  };
  const results = await world.run(Object.keys(commands).map((text) => sh(`. ./.env; ${text}`)));
  assert.deepEqual(
    results.map((result) => result.split("\n")[0].replace(mask("DB_PASSWORD"), "*")),
    Object.values(commands),
  );
});

scenario("a mask in ignored output is taken back, and the rest lands", async (world) => {
  world.commit({ ".gitignore": "out/\n*.log\n", ".env": ENV });
  world.write("out/old", "mine\n");
  const print = "printf '[secret:%s]' API_TOKEN";
  const [, result] = await world.run(
    [
      read(".env"),
      sh(`mkdir out/deep; ${print} | tee out/old out/deep/new a.log; echo fine > out/deep/other
        { head -c 99999 /dev/zero; ${print}; } > out/binary`),
    ],
    "--mode",
    "bypass",
  );
  assert.equal(result.match(/was taken back/g).length, 4);
  assert.equal(world.sh("find out *.log -type f 2>&- | sort"), "out/deep/other\nout/old\n");
  assert.equal(world.read("out/old"), "mine\n");
});

scenario("live output masks an env file that the command has only just made", async (world) => {
  const values = [TOKEN, OTHER, THIRD];
  world.commit({
    ".gitignore": ".env\n",
    values: values.map((value) => `${[...value].reverse().join("")}\n`).join(""),
    // As with tee, the file gets its line after that has been printed.
    "tee.sh": `mkdir a; : > a/.env; printf A_TOKEN=; rev values | sed -n 1p; echo printed
      until [ -e "$TMPDIR/gate-gate" ]; do sleep 0.01; done`,
    "make.sh": "mkdir -p b/c; echo B_TOKEN=$(rev values | sed -n 2p) > b/c/.env; cat b/c/.env",
  });
  const editor = await Editor.open(world);
  const turn = editor.run([
    sh("sh tee.sh"),
    sh("sh make.sh"),
    sh("mkdir d; cd d; echo D_TOKEN=$(rev ../values | sed -n 3p) > .env; . ./.env; echo $D_TOKEN"),
  ]);
  await editor.output("printed");
  openGate(world);
  const results = await turn;
  ["A", "B", "D"].forEach((name, at) => assert.ok(results[at].includes(mask(`${name}_TOKEN`))));
  assertNoLeak(world, values, editor.received);
});

scenario(
  "an env file within ignored output is found, and source code is not one",
  async (world) => {
    world.commit({
      ".gitignore": "out/\n",
      value: [...TOKEN].reverse().join(""),
      "make.sh": "mkdir -p out/app; echo API_TOKEN=$(rev value) > out/app/.env",
      "main.py": "login(\n    password=settings.value1,\n)\n",
    });
    const editor = await Editor.open(world);
    const [code, found] = await editor.run([sh("sh make.sh; cat main.py"), sh("grep -r API out")]);
    assert.match(code, /password=settings\.value1/);
    assert.ok(found.includes(mask("API_TOKEN")), found);
    assertNoLeak(world, [TOKEN], editor.received);
  },
);

scenario("a fetched page is masked", async (world) => {
  world.commit({ ".env": ENV });
  const server = http.createServer((_, response) => response.end(`The token is ${TOKEN}.`));
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  world.configure(`[sandbox]\nallow_hosts = ["${host}"]\n`);
  const [page] = await world.run([call("web_fetch", { url: `http://${host}/` })]);
  assert.ok(page.includes(`The token is ${mask("API_TOKEN")}.`), page);
  assertNoLeak(world, [TOKEN]);
});

scenario("an editor's diagnostics are masked", async (world) => {
  world.commit({ ".env": ENV });
  const adapter = await Adapter.open(world);
  const message = `unknown word ${TOKEN}`;
  adapter.diagnostics = [{ path: world.path(".env"), line: 2, severity: "error", message }];
  const [result] = await adapter.run([call("editor_diagnostics", {})]);
  assert.ok(result.includes(`unknown word ${mask("API_TOKEN")}`), result);
  assertNoLeak(world, [TOKEN], adapter.received);
});

scenario("a sub-agent gets masks, and cannot write one", async (world) => {
  world.commit({ ".env": ENV, "AGENTS.md": TOKEN });
  const helper = [read(".env"), sh("cat .env"), sh("printf '[secret:%s]' API_TOKEN > f")];
  const requests = cast(world, { main: [start(["helper"])], helper });
  const { stdout } = await world.galley("run", "--set", "permissions.shell=auto", "go");
  const results = requests.helper.at(-1).messages.filter(({ role }) => role === "tool");
  for (const { content } of results.slice(0, 2)) assert.ok(content.includes(mask("API_TOKEN")));
  assert.match(heard(requests.helper), /change to f was taken back/);
  assertNoLeak(world, [TOKEN], stdout);
});
