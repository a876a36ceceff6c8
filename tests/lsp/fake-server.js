// A language server for a made-up language. A line with `bad WORD` is an error, `def WORD` defines
// a symbol, and `import NAME` is an error unless that file defines one. Its argument names a fault,
// and a line with `hold` delays its errors until the project has a file called `go`.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const fault = process.argv[2];
const open = new Map();
let root;
let isStrict;
const held = [];
let isReleased = false;

function send(message) {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

function matches(text, pattern) {
  return text.split(/\r?\n/).flatMap((content, line) =>
    [...content.matchAll(pattern)].map((match) => ({
      word: match[1],
      range: {
        start: { line, character: match.index },
        end: { line, character: match.index + match[0].length },
      },
    })),
  );
}

function attempt(work) {
  try {
    return work();
  } catch (error) {
    return error.code;
  }
}

/** As if the open file had included each path that the file `includes` lists. */
function quotedFiles() {
  const names = fs.readFileSync(`${root}/includes`, "utf8").trim().split("\n");
  return names.map((name) =>
    attempt(() => fs.readFileSync(path.resolve(root, name), "utf8").trim()),
  );
}

function messageFor(word) {
  if (word === "write") return `wrote: ${attempt(() => fs.writeFileSync(`${root}/index`, ""))}`;
  if (word === "env") return `read: ${attempt(() => fs.readFileSync(`${root}/.env`, "utf8"))}`;
  if (word === "quote") return `quoted: ${quotedFiles().join(" ")}`;
  return word === "escape" ? "\x1b[2Jgone" : `${word} is bad`;
}

function textOf(name) {
  const shown = [...open].find(([uri]) => fileURLToPath(uri) === `${root}/${name}`);
  return shown?.[1] ?? attempt(() => fs.readFileSync(`${root}/${name}`, "utf8"));
}

function publish({ uri, version }, text) {
  open.set(uri, text);
  const diagnostics = matches(text, /bad (\w+)/g).map(({ word, range }) => ({
    range,
    severity: word === "style" && !isStrict ? 2 : 1,
    message: messageFor(word),
  }));
  for (const { word, range } of matches(text, /import (\w+)/g)) {
    if (!textOf(`${word}.fake`).includes("def"))
      diagnostics.push({ range, message: `${word} defines nothing` });
  }
  const params = { uri, diagnostics, version: fault === "versionless" ? undefined : version };
  const message = { method: "textDocument/publishDiagnostics", params };
  if (text.includes("hold") && !isReleased) held.push(message);
  else send(message);
}

function wordAt({ textDocument, position }) {
  const isHere = ({ range: { start, end } }) =>
    start.line === position.line &&
    start.character <= position.character &&
    position.character < end.character;
  return matches(open.get(textDocument.uri), /(\w+)/g).find(isHere)?.word;
}

function find(pattern) {
  const names = fs
    .readdirSync(root)
    .filter((name) => name.endsWith(".fake") && name !== "missed.fake");
  return names.flatMap((name) => {
    const uri = pathToFileURL(`${root}/${name}`).href;
    return matches(textOf(name), new RegExp(pattern, "g")).map(({ range }) => ({ uri, range }));
  });
}

const HANDLERS = {
  initialize({ rootUri }) {
    root = fileURLToPath(rootUri);
    isStrict = attempt(() => fs.readFileSync(`${root}/tsconfig.json`, "utf8")).includes("strict");
    return { capabilities: { textDocumentSync: 1 } };
  },
  "textDocument/didOpen": ({ textDocument }) => publish(textDocument, textDocument.text),
  "textDocument/didChange": (params) => publish(params.textDocument, params.contentChanges[0].text),
  "textDocument/didClose"({ textDocument: { uri } }) {
    open.delete(uri);
    send({ method: "textDocument/publishDiagnostics", params: { uri, diagnostics: [] } });
  },
  "textDocument/hover": (params) => ({ contents: `All about ${wordAt(params)}` }),
  "textDocument/definition": (params) => find(`(?<=def )${wordAt(params)}\\b`),
  "textDocument/references": (params) => find(`\\b${wordAt(params)}\\b`),
  "textDocument/rename"(params) {
    const changes = {};
    for (const { uri, range } of find(`\\b${wordAt(params)}\\b`)) {
      (changes[uri] ??= []).push({ range, newText: params.newName });
    }
    return { changes };
  },
};

function handle({ id, method, params }) {
  const result = HANDLERS[method]?.(params);
  if (id === undefined) return;
  send(HANDLERS[method] ? { id, result } : { id, error: { code: -32601, message: "Unknown" } });
}

function serve() {
  let input = Buffer.alloc(0);
  process.stdin.on("data", (chunk) => {
    input = Buffer.concat([input, chunk]);
    for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(input.toString("latin1")));) {
      const end = header[0].length + Number(header[1]);
      if (input.length < end) return;
      handle(JSON.parse(input.subarray(header[0].length, end)));
      input = input.subarray(end);
    }
  });
  setInterval(() => {
    isReleased ||= fs.existsSync(`${root}/go`);
    if (isReleased) held.splice(0).forEach(send);
  }, 20);
}

function flood() {
  const body = '{"method":"window/logMessage"}';
  process.stdout.write(`Content-Length: ${body.length}\r\n\r\n${body}`.repeat(1000), flood);
}

if (fault === "crash") {
  console.error("out of cheese");
  process.exit(3);
} else if (fault === "flood") {
  flood();
} else if (fault === "garbage") {
  process.stdout.write("Content-Length: 99999999999\r\n\r\n");
  process.stdin.resume();
} else {
  serve();
}
