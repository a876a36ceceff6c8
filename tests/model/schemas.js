// What each service demands of a tool's JSON Schema, with the words in which it objects.
import { check } from "./common.js";

const TYPES = ["array", "boolean", "integer", "null", "number", "object", "string"];
const GEMINI_KEYWORDS =
  "anyOf default description enum example format items maxItems maxLength maxProperties maximum " +
  "minItems minLength minProperties minimum nullable pattern properties required title type";

function childrenOf(schema) {
  const { properties = {}, $defs = {}, items, anyOf = [], oneOf = [], allOf = [] } = schema;
  const children = [Object.values(properties), Object.values($defs), items ?? []];
  return [...children, anyOf, oneOf, allOf].flat();
}

function walk(schema, visit) {
  visit(schema);
  for (const child of childrenOf(schema)) walk(child, visit);
}

function checkDraft(schema, where) {
  walk(schema, ({ type = [], items, required = [], exclusiveMinimum: least = 0 }) => {
    const hasValidTypes = [type].flat().every((name) => TYPES.includes(name));
    const isValid = !Array.isArray(items) && Array.isArray(required) && typeof least === "number";
    check(hasValidTypes && isValid, `${where}: JSON schema is invalid`);
  });
}

function checkTop(schema, where, forbidden) {
  check(schema?.type === "object", `${where}: the schema must have type 'object'`);
  for (const key of forbidden) check(!(key in schema), `${where}: no ${key} at the top level`);
}

export function checkOpenAiSchema(name, schema) {
  const where = `Invalid schema for function '${name}'`;
  checkTop(schema, where, ["oneOf", "anyOf", "allOf", "enum", "not"]);
  checkDraft(schema, where);
  check(schema.properties, `${where}: object schema missing properties`);
  walk(schema, ({ type, items }) => {
    check(items || ![type].flat().includes("array"), `${where}: array schema missing items`);
  });
}

export function checkClaudeSchema(index, schema) {
  const where = `tools.${index}.custom.input_schema`;
  checkTop(schema, where, ["oneOf", "anyOf", "allOf"]);
  checkDraft(schema, where);
  for (const key of Object.keys(schema.properties ?? {})) {
    check(/^[\w.-]{1,64}$/.test(key), `${where}.properties: Property keys should match pattern`);
  }
}

export function checkGeminiSchema(index, top) {
  const where = `tools[0].function_declarations[${index}].parameters`;
  checkTop(top, where, ["anyOf"]);
  check(Object.keys(top.properties ?? {}).length, `${where}.properties: should be non-empty`);
  walk(top, (schema) => {
    const keys = Object.keys(schema);
    const { type, items, enum: values = [], required = [], properties = {} } = schema;
    for (const key of keys) {
      check(GEMINI_KEYWORDS.split(" ").includes(key), `Unknown name "${key}" at '${where}'`);
    }
    if (schema.anyOf) return check(keys.length === 1, `${where}: any_of must be the only field`);
    check(TYPES.includes(type), `${where}: the schema didn't specify its type`);
    check(type !== "array" || items?.constructor === Object, `${where}.items: missing field`);
    const areWords = values.every((value) => type === "string" && typeof value === "string");
    check(areWords, `${where}.enum: only allowed for STRING type`);
    for (const name of required) check(name in properties, `${where}: property is not defined`);
  });
}

/** Ollama reads a schema into structs, so a part that is no object fails the request. */
export function checkOllamaSchema(schema) {
  checkTop(schema, "tools", []);
  walk(schema, (part) => {
    check(typeof part === "object", "json: cannot unmarshal bool into Go struct field");
  });
}
