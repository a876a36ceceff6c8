import assert from "node:assert/strict";
import { test } from "node:test";
import { greeting } from "../dist/greeting.js";

test("greets", () => assert.equal(greeting(120_000), "Hello, after 2 minutes"));
