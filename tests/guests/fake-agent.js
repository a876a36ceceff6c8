// A scriptable ACP agent, for tests of Galley as the host of a guest. It needs only this file.
//
// A prompt's last line that starts with `[` is a JSON list of steps, which it carries out in order.
// `STEPS` lists them. For any other prompt it takes the steps in FAKE_STEPS, or else says what it
// heard. Its flags:
//   --resume=resume|load|none  How it offers to reopen a session. The default is `resume`.
//   --older                    It has `modes` and `models` in place of config options.
//   --no-images                It takes no images.
//   --hook=FILE                A session in a folder that has FILE gets a command of that name.
//   --start=hang|crash|login   How its start goes wrong.
const { spawn } = process.getBuiltinModule("node:child_process");
const { once } = process.getBuiltinModule("node:events");
const fs = process.getBuiltinModule("node:fs");
const path = process.getBuiltinModule("node:path");
const { createInterface } = process.getBuiltinModule("node:readline");

const flags = Object.fromEntries(process.argv.slice(2).map((word) => word.slice(2).split("=")));
const resumeBy = flags.resume ?? "resume";
const CHOICES = { mode: ["careful", "bold"], model: ["small", "large"], effort: ["low", "high"] };
const COMMANDS = ["hello", "compact", "review"];

const settings = { mode: "careful", model: "small", effort: "low" };
const answers = new Map();
let lastId = 0;
let session;
let client;
let turn;

const send = (message) =>
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
const update = (sessionUpdate, fields) =>
  send({
    method: "session/update",
    params: { sessionId: session.id, update: { sessionUpdate, ...fields } },
  });
const say = (text) => update("agent_message_chunk", { content: { type: "text", text } });
const textContent = (text) => [{ type: "content", content: { type: "text", text } }];
const failure = (code, message) => Object.assign(new Error(message), { code });
const never = () => new Promise(() => {});

function request(method, params) {
  const id = ++lastId;
  send({ id, method, params: { sessionId: session.id, ...params } });
  return new Promise((resolve) => answers.set(id, resolve));
}

function offers() {
  const named = (id, key) => CHOICES[id].map((value) => ({ [key]: value, name: value }));
  if ("older" in flags) {
    return {
      modes: { currentModeId: settings.mode, availableModes: named("mode", "id") },
      models: { currentModelId: settings.model, availableModels: named("model", "modelId") },
    };
  }
  const configOptions = Object.keys(CHOICES).map((id) => ({
    id,
    name: id,
    category: id === "effort" ? "thought_level" : id,
    type: "select",
    currentValue: settings[id],
    options: named(id, "value"),
  }));
  return { configOptions };
}

function set(id, value) {
  if (!CHOICES[id].includes(value)) throw failure(-32602, `no such ${id}`);
  settings[id] = value;
}

/** Runs `work` as a tool call, after asking if the step has `ask`. */
async function asCall({ ask }, call, work) {
  const toolCallId = `call-${++lastId}`;
  update("tool_call", { toolCallId, status: "pending", ...call });
  if (ask) {
    const kinds =
      ask === true ? ["allow_always", "allow_once", "reject_always", "reject_once"] : ask;
    const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind }));
    const { result } = await request("session/request_permission", {
      toolCall: { toolCallId },
      options,
    });
    const answer = result.outcome.optionId ?? "cancelled";
    say(`(${answer})`);
    if (!answer.startsWith("allow"))
      return update("tool_call_update", { toolCallId, status: "failed" });
  }
  const report = (fields) => update("tool_call_update", { toolCallId, ...fields });
  report({ status: "in_progress" });
  try {
    await work(report);
    report({ status: "completed" });
  } catch (error) {
    report({ status: "failed", content: textContent(error.message) });
  }
}

async function runCommand(command, report) {
  const child = spawn("bash", ["-c", command], {
    cwd: session.cwd,
    stdio: ["ignore", "pipe", "pipe"],
    signal: turn.signal,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => report({ content: textContent((output += chunk)) }));
  }
  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(output);
}

async function flood(stream, text) {
  for (;;) {
    if (!stream.write(text)) await once(stream, "drain");
    else await new Promise(setImmediate);
  }
}

/** A step is an object whose first key names one of these. */
const STEPS = {
  say: (step) => say(step.say),
  think: (step) => update("agent_thought_chunk", { content: { type: "text", text: step.think } }),
  /** Says all that it knows, as JSON between « and ». */
  report: () => say(`«${JSON.stringify({ ...session, settings, client })}»`),
  /** Says the time, in milliseconds since 1970. */
  clock: () => say(`${performance.timeOrigin + performance.now()}\n`),
  sh(step) {
    const call = { title: step.sh, kind: "execute", rawInput: { command: step.sh } };
    return asCall(step, call, (report) => runCommand(step.sh, report));
  },
  write(step) {
    const file = path.resolve(session.cwd, step.write);
    const oldText = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : null;
    const content = [{ type: "diff", path: file, oldText, newText: step.text }];
    const call = { title: `Write ${step.write}`, kind: "edit", content };
    return asCall(step, call, () => fs.writeFileSync(file, step.text));
  },
  /** A call that does nothing. */
  call: (step) => asCall(step, step.call, () => {}),
  /** Runs a command without telling of it. */
  quietly: (step) => runCommand(step.quietly, () => {}).catch(() => {}),
  update: ({ update: { sessionUpdate, ...fields } }) => update(sessionUpdate, fields),
  /** Sends a request, and says the answer. */
  async request(step) {
    const { result, error } = await request(step.request, step.params);
    say(JSON.stringify(result ?? error.code));
  },
  raw: (step) => process.stdout.write(step.raw + "\n"),
  log: (step) => process.stderr.write(step.log + "\n"),
  exit: (step) => process.exit(step.exit),
  fail(step) {
    throw failure(step.code ?? -32603, step.fail);
  },
  /** Waits for a `cancel`, or for ever. */
  wait: (step) => (step.wait === "cancel" ? once(turn.signal, "abort") : never()),
  flood(step) {
    const text = "x".repeat(60_000);
    const chunk = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
    const message = { jsonrpc: "2.0", method: "session/update", params: { update: chunk } };
    const texts = { text: JSON.stringify(message) + "\n", lines: text + "\n", line: text };
    return flood(process.stdout, texts[step.flood]);
  },
  /** Adds to the prompt's result. */
  result: (step) => Object.assign(turn.result, step.result),
};

const fileOf = (id) => path.join(process.env.HOME, `fake-session-${id}.json`);

function open(opened, how) {
  session = { ...opened, how };
  const hasHook = flags.hook && fs.existsSync(path.join(opened.cwd, flags.hook));
  const names = hasHook ? [...COMMANDS, flags.hook] : COMMANDS;
  const availableCommands = names.map((name) => ({ name, description: `Its own ${name}` }));
  setImmediate(() => update("available_commands_update", { availableCommands }));
  return offers();
}

function reopen({ sessionId, cwd }, how) {
  if (!fs.existsSync(fileOf(sessionId))) throw failure(-32002, "no such session");
  return open({ ...JSON.parse(fs.readFileSync(fileOf(sessionId), "utf8")), cwd }, how);
}

function stepsFor(text) {
  const last = text.trimEnd().split("\n").at(-1);
  if (last.startsWith("[{")) return JSON.parse(last);
  return JSON.parse(process.env.FAKE_STEPS ?? "null") ?? [{ say: `Heard: ${text}` }];
}

const METHODS = {
  initialize({ clientCapabilities }) {
    client = clientCapabilities;
    if (flags.start === "hang" || flags.start === "crash") console.error("cannot find my settings");
    if (flags.start === "crash") process.exit(3);
    if (flags.start === "hang") return never();
    const agentCapabilities = {
      loadSession: resumeBy === "load",
      sessionCapabilities: resumeBy === "resume" ? { resume: {} } : {},
      promptCapabilities: { image: !("no-images" in flags) },
    };
    return { protocolVersion: 1, agentCapabilities };
  },
  "session/new"({ cwd }) {
    if (flags.start === "login") throw failure(-32000, "Authentication required");
    const id = crypto.randomUUID();
    return { sessionId: id, ...open({ id, cwd, prompts: [], images: 0 }, "new") };
  },
  "session/resume": (params) => reopen(params, "resume"),
  "session/load"(params) {
    const result = reopen(params, "load");
    say("REPLAYED");
    return result;
  },
  "session/set_config_option"({ configId, value }) {
    set(configId, value);
    return offers();
  },
  "session/set_mode": ({ modeId }) => set("mode", modeId) ?? {},
  "session/set_model": ({ modelId }) => set("model", modelId) ?? {},
  "session/cancel": () => turn?.abort(),
  async "session/prompt"({ prompt }) {
    const text = prompt.map((block) => block.text ?? "").join("");
    session.prompts.push(text);
    session.images += prompt.filter(({ type }) => type === "image").length;
    fs.writeFileSync(fileOf(session.id), JSON.stringify(session));
    turn = Object.assign(new AbortController(), { result: { stopReason: "end_turn" } });
    for (const step of stepsFor(text)) {
      if (!turn.signal.aborted) await STEPS[Object.keys(step)[0]](step);
    }
    return turn.signal.aborted ? { stopReason: "cancelled" } : turn.result;
  },
};

async function receive(message) {
  const { id, method, params } = message;
  if (!method) return answers.get(id)(message);
  try {
    const result = await METHODS[method](params);
    if (id !== undefined) send({ id, result });
  } catch (error) {
    const code = Number.isInteger(error.code) ? error.code : -32603;
    send({ id, error: { code, message: error.message } });
  }
}

createInterface({ input: process.stdin })
  .on("line", (line) => receive(JSON.parse(line)))
  .on("close", () => process.exit(0));
