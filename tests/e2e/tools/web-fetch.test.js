import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { Editor } from "../support/editor.js";
import { allowHosts, online, PRIVATE, storedRefusals } from "../support/network.js";
import { call, DONE, sh, until } from "../support/world.js";

const fetchOf = (url) => call("web_fetch", { url });
const HELLO = /\n\nhello from /;

/** Serves each `[body, type]`, and returns the texts that the model gets. */
async function textsOf(world, internet, pages) {
  pages.forEach((page, at) => internet.page(`/${at}`, ...page));
  const fetches = pages.map((_, at) => fetchOf(`http://site.test/${at}`));
  const results = await world.run(fetches, "--set", 'sandbox.allow_hosts=["site.test"]');
  return results.map((result, at) => result.replace(`http://site.test/${at}\n\n`, ""));
}

const latin1 = (text) => Buffer.from(text, "latin1");

online("HTML becomes readable text", async (world, internet) => {
  const html = `<!DOCTYPE html><html><head><title>Guide</title><style>p { color: red }</style>
    <script>document.write("<b>x</b> leaked")</script></head>
    <body><nav><a href="/">Home</a></nav><!-- note --><p hidden>unseen</p>
    <h2>Set   up</h2><p>Fish &amp; <b>chips</b>,
    <a href="docs/a?b=1&amp;c">more</a> <a href="#top">top</a><br>Run <code>make</code>
    <img alt="a logo" src="l.png"><ul><li><p>one<li>two</ul>
    <pre>if (a &lt; b)\n    go();<br><div>stop();</div><div>end</div></pre>
    <table><tr><th>Key<th>Value<tr><td>a<td>1</table>
    <details><summary>Why</summary>Because</details><figure>Plot</figure><aside>Tip</aside>`;
  const based = '<base href="/b/"><a href="é%20 x">link</a>';
  const long = `<p title="${"é".repeat(50_000)}">${"日本é".repeat(3000)}`;
  const [text, ...others] = await textsOf(world, internet, [[html], [based], [long]]);
  assert.deepEqual(others, ["[link](http://site.test/b/%C3%A9%20%20x)", "日本é".repeat(3000)]);
  const blocks = [
    "Guide",
    "## Set up",
    "Fish & chips, [more](http://site.test/docs/a?b=1&c) top\nRun `make` a logo",
    "- one\n\n- two",
    "```\nif (a < b)\n    go();\nstop();\nend\n```",
    "Key | Value\na | 1",
    "Why\nBecause",
    "Plot",
    "Tip",
  ];
  assert.equal(text, blocks.join("\n\n"));
});

online(
  "other text is passed as it is, and what is not text is refused",
  async (world, internet) => {
    internet.pages["/packed"] = (_, response) =>
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("unpacked"));
    internet.redirect("/moved", "/packed");
    const texts = await textsOf(world, internet, [
      ['{"a":  "<b>"}', "application/json"],
      ["<p>a  b</p>", "text/plain; name=x.html"],
      ["<p>a  b</p>", "Text/HTML"],
      [latin1("\x89PNG\r\n\x1a\n\0\0"), "image/png"],
    ]);
    assert.deepEqual(texts, [
      '{"a":  "<b>"}',
      "<p>a  b</p>",
      "a b",
      "http://site.test/3 is not text (image/png).",
    ]);
    world.configure(allowHosts("site.test"));
    assert.deepEqual(await world.run([fetchOf("http://site.test/moved")]), [
      "http://site.test/packed\n\nunpacked",
    ]);
  },
);

online(
  "a charset comes from the byte order mark, the header or the page",
  async (world, internet) => {
    const cases = [
      ["café €", "café €"],
      ["café", '<meta charset="utf-16">café'],
      ["C:\\dir ~", "C:\\dir ~", "text/plain; charset=shift_jis"],
      ["café €", latin1("caf\xe9 \x80")],
      ["café €", latin1("caf\xe9 \x80"), "text/html; charset=ISO-8859-1"],
      ["café €", latin1("caf\xe9 \xa4"), 'text/plain; Charset="iso-8859-15"; x=y'],
      ["café €", "\ufeffcafé €", "text/html; charset=koi8-r"],
      ["café €", Buffer.from("\ufeff<p>café €", "utf16le")],
      ["café €", '<meta charset="koi8-r">café €', "text/html; charset=utf-8"],
      ["café €", "café €", "text/html; charset=nonsense"],
      ["да", latin1("<meta charset='koi8-r'>\xc4\xc1")],
      ["日本", latin1('<meta content="text/html; charset=Shift_JIS">\x93\xfa\x96\x7b')],
      ["a\ufffdb é", latin1("a\xffb \xc3\xa9"), "text/html; charset=utf-8"],
    ];
    const texts = await textsOf(
      world,
      internet,
      cases.map(([, ...page]) => page),
    );
    assert.deepEqual(
      texts,
      cases.map(([text]) => text),
    );
  },
);

online("a page is bounded, however long, deep, crowded or endless", async (world, internet) => {
  const texts = await textsOf(world, internet, [
    [`<p>start ${"é".repeat(2 << 20)}`],
    [`<p>start!${"é".repeat(2 << 20)}`],
    [`start é ${"<div>x".repeat(300_000)}`],
    [`start é<p ${Array.from({ length: 100_000 }, (_, at) => `a${at}`).join(" ")}>`],
    [`start é<script>${"x".repeat(3 << 20)}`],
  ]);
  internet.pages["/endless"] = (_, response) => {
    const more = () => response.write("start é ".repeat(10_000));
    response.on("drain", more);
    more();
  };
  world.configure(allowHosts("site.test"));
  texts.push(...(await world.run([fetchOf("http://site.test/endless")])));
  for (const text of texts) {
    assert.match(text.slice(0, 60), /start.é/);
    assert.match(text.slice(-60), /\n\[The rest was left out\.\]$/);
    assert.ok(Buffer.byteLength(text) < 31 * 1024);
  }
});

online("a failure says what went wrong", async (world, internet) => {
  await internet.serveTls();
  world.configure(allowHosts("*.test"));
  internet.page("/gone", "<h1>No such page</h1>", "text/html", 404);
  internet.page("/broken", latin1("\0\0"), "image/png", 500);
  internet.redirect("/loop", "/loop");
  internet.redirect("/file", "file:///etc/hosts");
  internet.pages["/cut"] = (_, response) => response.write("half", () => response.destroy());
  const expected = {
    "https://site.test/": HELLO,
    "https://www.site.test/": /Cannot fetch.*certificate/,
    "http://site.test/gone": /answered 404\.\n# No such page$/,
    "http://site.test/broken": /answered 500/,
    "http://site.test/loop": /redirects more than 10 times/,
    "http://site.test/file": /not an http or https URL/,
    "http://site.test/cut": /Cannot fetch/,
    "http://unknown.test/": /Cannot fetch.*cannot resolve unknown\.test/,
    "https://unknown.test/": /Cannot fetch.*cannot resolve unknown\.test/,
    "https://site.test:444/": /Cannot fetch.*cannot connect to site\.test:444/,
    "file:///etc/hosts": /not an http or https URL/,
    "site.test": /not an http or https URL/,
    [`http://site.test/${"x".repeat(5000)}`]: /longer than 4096 bytes/,
  };
  const results = await world.run(Object.keys(expected).map(fetchOf));
  Object.values(expected).forEach((pattern, at) => assert.match(results[at], pattern));
});

online("cancel ends a fetch that gets no answer", async (world, internet) => {
  world.configure(allowHosts("site.test"));
  let hasClosed = false;
  internet.pages["/"] = (_, response) => response.on("close", () => (hasClosed = true));
  world.model.script = [fetchOf("http://site.test/"), DONE];
  const editor = await Editor.open(world);
  const ending = editor.prompt("go");
  await until(() => internet.visits.length > 0);
  await editor.cancel();
  assert.equal(await ending, "cancelled");
  await until(() => hasClosed);
  assert.match((await editor.run([]))[0], /^Stopped\./);
});

online("another host asks, and a yes is for fetches, not for commands", async (world, internet) => {
  world.configure(allowHosts("site.test"));
  const editor = await Editor.open(world, { mode: "bypass" });
  const answers = ["reject_once", "allow_once", "allow_always"];
  editor.answer = () => answers.shift();
  const results = await editor.run([
    fetchOf("http://site.test/0"),
    ...[1, 2, 3, 4].map((page) => fetchOf(`http://other.test/${page}`)),
    sh("curl -s http://other.test/5"),
  ]);
  assert.deepEqual(
    editor.asked.map(({ kind, title }) => `${kind}: ${title}`),
    [
      ...[1, 2, 3].map((page) => `fetch: Fetch http://other.test/${page}`),
      "other: Allow this host? other.test",
    ],
  );
  assert.deepEqual(internet.visits, [
    "site.test/0",
    "other.test/2",
    "other.test/3",
    "other.test/4",
  ]);
  assert.match(results[5], /sandbox refused other\.test/);
});

online("every redirect passes the policy again", async (world, internet) => {
  await internet.serve(8080);
  world.configure(`${allowHosts("*.site.test")}[permissions]\ndeny = ["web_fetch(a.b.site.test)"]`);
  const targets = ["other.test", "a.b.site.test", "localhost:8080", "home.site.test"];
  for (const target of targets) internet.redirect(`/${target}`, `http://${target}/end`);
  const fetches = targets.map((target) => fetchOf(`http://www.site.test/${target}`));
  const results = await world.run(fetches);
  assert.match(results[0], /redirects to http:\/\/other\.test\/end.*nobody is there to ask/);
  assert.match(results[1], /web_fetch\(a\.b\.site\.test\) denies/);
  assert.match(results[2], /redirects to http:\/\/localhost:8080\/end.*nobody is there to ask/);
  assert.match(results[3], /its address 127\.0\.0\.1/);
  assert.deepEqual(
    internet.visits,
    targets.map((target) => `www.site.test/${target}`),
  );

  internet.redirect("/end", "/further");
  const editor = await Editor.open(world);
  assert.match((await editor.run([fetches[0]]))[0], /^http:\/\/other\.test\/further\n\nhello/);
  assert.deepEqual(
    editor.asked.map(({ title }) => title),
    ["Fetch http://other.test/end"],
  );
});

online(
  'under "public", neither a name nor a redirect leads to a private address',
  async (world, internet) => {
    await internet.serveTls();
    world.configure('[sandbox]\nnetwork = "public"\n');
    internet.redirect("/in", `http://${PRIVATE}/`);
    const urls = ["http://site.test/in", "https://intranet.test/", "http://localhost/"];
    const results = await world.run([...urls, "https://other.test/"].map(fetchOf));
    assert.match(results.pop(), HELLO);
    for (const result of results) assert.match(result, /^Cannot fetch.*is not a public one/);
    assert.deepEqual(internet.visits, ["site.test/in", "other.test/"]);
    assert.deepEqual(storedRefusals(world), [`${PRIVATE}:80`, "intranet.test:443", "localhost:80"]);
  },
);

online(
  "a fetch goes through the user's proxy, and is judged with no sandbox too",
  async (world, internet) => {
    const asked = await internet.serveProxy(3128);
    Object.assign(world.env, { http_proxy: "http://127.0.0.1:3128", no_proxy: "127.0.0.1" });
    world.configure(`${allowHosts("site.test")}mode = "off"\n`);
    const results = await world.run(["http://site.test/", "http://other.test/"].map(fetchOf));
    assert.match(results[0], /by way of the user's proxy/);
    assert.match(results[1], /nobody is there to ask/);
    assert.deepEqual(asked, ["GET http://site.test/"]);
  },
);

online("the web category and web_fetch rules decide for allowed hosts", async (world) => {
  const hosts = ["site.test", "www.site.test", "other.test"];
  const outcomeOf = (result) =>
    HELLO.test(result) ? "runs" : result.includes("nobody is there to ask") ? "asks" : result;
  const outcomes = async (permissions, ...options) => {
    world.configure(`${allowHosts("site.test", "www.site.test")}[permissions]\n${permissions}\n`);
    const fetches = hosts.map((host) => fetchOf(`http://${host}/`));
    return (await world.run(fetches, ...options)).map(outcomeOf);
  };
  const blocked = "The user has blocked web access.";
  assert.deepEqual(
    await outcomes('web = "blocked"\nallow = ["web_fetch"]'),
    Array(3).fill(blocked),
  );
  assert.deepEqual(
    await outcomes('web = "ask"\nallow = ["web_fetch(site.test)", "web_fetch(other.test)"]'),
    ["runs", "asks", "asks"],
  );
  assert.deepEqual(
    await outcomes('web = "ask"\nask = ["web_fetch(*.site.test)"]', "--mode", "bypass"),
    ["runs", "asks", "asks"],
  );
});

for (const mode of ["plan", "review"]) {
  online(`in ${mode} mode a fetch may ask for a host, and a command may not`, async (world) => {
    const editor = await Editor.open(world, { mode });
    editor.answer = ({ kind }) => (kind === "fetch" ? "allow_once" : "reject_once");
    const [fetched, command] = await editor.run([
      fetchOf("http://site.test/"),
      sh("curl http://site.test/", { allow_host: "site.test", reason: "a test" }),
    ]);
    assert.match(fetched, HELLO);
    assert.equal(editor.asked[0].kind, "fetch");
    assert.equal(command, `Commands get no extra access in ${mode} mode, except to read.`);
  });
}
