// The schemas of MCP tools, as each service needs them.
import assert from "node:assert/strict";
import path from "node:path";
import { ollamaPages } from "../../model/ollama.js";
import { parseRequest } from "../../model/server.js";
import { AUTO, WAIT, offered, stdio, use } from "../support/mcp.js";
import { APIS, failureOf, fussy, refusal, shown } from "../support/models.js";
import { CHECKOUT, DONE, scenario } from "../support/world.js";

const object = (properties, more) => ({ type: "object", properties, ...more });
const STRING = { type: "string" };
const NUMBER = { type: "number" };
const variant = (kind, name) =>
  object({ kind: { const: kind }, [name]: STRING }, { required: ["kind", name] });

/** Each level refers to the next one twice. */
function doubling() {
  const level = (at) => ({ $ref: `#/$defs/${at}` });
  const levels = Array.from({ length: 40 }, (_, at) =>
    object({ a: level(at + 1), b: level(at + 1) }),
  );
  return object({ top: level(0) }, { $defs: { ...levels } });
}

const ODD = {
  bare: { type: "object" },
  list: object({ rows: { type: "array" }, maybe: { type: ["array", "null"] } }),
  tuple: object({
    old: { type: "array", items: [NUMBER, STRING] },
    modern: { type: "array", prefixItems: [NUMBER, NUMBER] },
  }),
  tree: object(
    { root: { $ref: "#/$defs/node" }, lost: { $ref: "#/nowhere" } },
    { $defs: { node: object({ label: STRING, kids: { items: { $ref: "#/$defs/node" } } }) } },
  ),
  either: { type: "object", anyOf: [variant("file", "path"), variant("page", "url")] },
  both: { type: "object", allOf: [object({ a: STRING }), object({ b: NUMBER })] },
  names: object(
    { "filter[name]": STRING, $ref: STRING, id: STRING },
    { required: ["filter[name]"] },
  ),
  drafts: object(
    {
      any: true,
      level: { type: "integer", enum: [1, 2], required: true, exclusiveMinimum: true },
      link: { anyOf: [{ type: "string", format: "uri" }, { type: "null" }], description: "Where." },
      typo: { type: "int" },
      map: { type: "object", additionalProperties: STRING },
    },
    { $schema: "http://json-schema.org/draft-04/schema#", required: ["any", "gone"] },
  ),
  doubling: doubling(),
  "odd name/1": object({}),
};

function serve(world, schemas) {
  world.write("~/schemas.json", JSON.stringify(schemas));
  const script = path.join(CHECKOUT, "tests/model/mcp-with-schemas.js");
  const env = { SCHEMAS: world.path("~/schemas.json") };
  world.configure(AUTO + stdio(world, "s", { script, env }));
}

function sentSchema(world, name) {
  const tools = world.model.requests.at(-1).sent.tools.map((tool) => tool.function ?? tool);
  const tool = tools.find((each) => each.name === `mcp__s__${name}`);
  return tool.parameters ?? tool.input_schema;
}

for (const service of [...APIS, "ollama", "gemini-3-pro", "anthropic/claude-x"]) {
  scenario(`${service} takes every odd schema at the first try`, async (world) => {
    if (APIS.includes(service)) world.env.GALLEY_API = service;
    else if (service === "ollama") world.model.pages = ollamaPages({ scripted: {} });
    else world.env.GALLEY_MODEL = service;
    serve(world, ODD);
    const results = await world.run([WAIT, use("s", "names", { "filter[name]": "x" })]);
    assert.equal(results[1], '{"filter[name]":"x"}');
    assert.equal(world.model.requests.length, 3);

    const either = sentSchema(world, "either");
    assert.deepEqual(Object.keys(either.properties), ["kind", "path", "url"]);
    assert.deepEqual(either.required, ["kind"]);
    assert.match(JSON.stringify(either.properties.kind), /"file".*"page"/);
    assert.deepEqual(sentSchema(world, "both").properties, { a: STRING, b: NUMBER });
    assert.deepEqual(sentSchema(world, "tree").properties.root.properties.label, STRING);
    assert.deepEqual(sentSchema(world, "tuple").properties.old.items, { anyOf: [NUMBER, STRING] });
    assert.match(JSON.stringify(sentSchema(world, "names")), /filter\[name]/);
    assert.deepEqual(sentSchema(world, "names").properties.id, STRING);
    assert.match(JSON.stringify(sentSchema(world, "drafts").properties.level), /\[1,2]/);
    assert.ok(JSON.stringify(sentSchema(world, "doubling")).length < 100_000);
  });
}

scenario("the scripted model refuses those schemas as they come", () => {
  const parse = (model, parameters) => () => {
    const tools = [{ type: "function", function: { name: "t", parameters } }];
    const messages = [{ role: "user", content: "x" }];
    parseRequest(Buffer.from(JSON.stringify({ model, stream: true, tools, messages })));
  };
  for (const name of ["bare", "list", "tuple", "either", "both", "drafts"]) {
    assert.throws(parse("gpt", ODD[name]), /Invalid schema for function 't'/, name);
  }
  assert.throws(parse("gemini-3-pro", ODD.tree), /Unknown name "\$defs"/);
  assert.throws(parse("anthropic/claude-x", ODD.names), /Property keys/);
});

const THREE = { a: object({}), b: object({ x: { ...STRING, pattern: "(?<=a)b" } }), c: object({}) };
const indexOfB = ({ tools }) => tools.findIndex((tool) => tool.function.name === "mcp__s__b");

for (const [how, words, left] of [
  ["by name", () => "Invalid schema for function 'mcp__s__b': no", ["a", "c"]],
  ["by position", (at) => `tools.${at}.custom.input_schema: no`, ["a", "c"]],
  ["as Gemini does", (at) => `tools[0].function_declarations[${at}].parameters: no`, ["a", "c"]],
  ["without naming it", () => "JSON schema conversion failed", []],
  ["as one too many", (at) => `'tools': Expected an array with maximum length ${at},`, ["a"]],
]) {
  scenario(`a tool that is refused ${how} is left out`, async (world) => {
    serve(world, THREE);
    fussy(world, (request) => indexOfB(request) >= 0 && words(indexOfB(request)), [WAIT, DONE]);
    const { stdout } = await world.galley("run", "go");
    assert.match(stdout, /Going on without \d MCP tools? \(.*mcp__s__b.*Done\./s);
    assert.deepEqual(
      offered(world),
      left.map((name) => `mcp__s__${name}`),
    );
  });
}

scenario("a tool stays if a simpler schema is taken", async (world) => {
  serve(world, THREE);
  await world.run([WAIT, refusal("Invalid schema for function 'mcp__s__b': it is not a 'regex'")]);
  const { x } = sentSchema(world, "b").properties;
  assert.deepEqual(x, { type: "string", description: '(pattern: "(?<=a)b")' });
  assert.doesNotMatch(shown(world, "notice"), /without/);
});

scenario("an error about something else costs no tool", async (world) => {
  serve(world, THREE);
  world.model.script = [WAIT, { ...refusal("Unsupported value: 'effort'"), repeat: true }];
  assert.match(await failureOf(world), /Unsupported value/);
  assert.equal(offered(world).length, 3);
});
