// The same formats against a server that other people wrote.
import assert from "node:assert/strict";
import { LLMock } from "@copilotkit/aimock";
import { APIS, imageArguments, runElsewhere, shown } from "../support/models.js";
import { scenario } from "../support/world.js";

const CONTENT = "naïve 🙂\n".repeat(20);
const WRITE = { name: "file_write", arguments: JSON.stringify({ path: "f", content: CONTENT }) };
const READ = { name: "file_read", arguments: '{"path":"f","limit":1}' };

async function startMock(world, api, fixtures) {
  const mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 7 });
  mock.addFixtures(fixtures);
  Object.assign(world.env, { GALLEY_API: api, GALLEY_BASE_URL: `${await mock.start()}/v1` });
  world.cleanups.push(() => mock.stop());
  return mock;
}

for (const api of APIS) {
  scenario(`${api}: aimock streams reasoning, two calls and text`, async (world) => {
    const mock = await startMock(world, api, [
      { match: { hasToolResult: true }, response: { content: "All written." } },
      {
        match: { userMessage: "go" },
        response: { reasoning: "A plan.", toolCalls: [WRITE, READ] },
      },
    ]);
    await runElsewhere(world, "--mode", "bypass", ...imageArguments(world));
    assert.equal(world.read("f"), CONTENT);
    assert.deepEqual([shown(world, "thought"), shown(world, "text")], ["A plan.", "All written."]);

    const { messages, tools } = mock.getLastRequest().body;
    const calls = messages.flatMap(({ tool_calls: made }) => made ?? []);
    const results = messages.filter(({ role }) => role === "tool");
    assert.deepEqual(
      results.map(({ tool_call_id: id }) => id),
      calls.map(({ id }) => id),
    );
    assert.equal(results[0].content, "Created f.");
    assert.ok(tools.some((tool) => tool.function.name === "file_edit"));
  });

  scenario(`${api}: aimock's overload and broken stream are tried again`, async (world) => {
    const error = { message: "Busy.", type: "overloaded_error" };
    let count = 0;
    const nth = (number) => ({ predicate: () => count === number });
    const counted = (response) => () => (count++, response);
    await startMock(world, api, [
      { match: nth(0), response: counted({ error, status: 529 }) },
      {
        match: nth(1),
        response: counted({ toolCalls: [WRITE] }),
        truncateAfterChunks: 5,
        latency: 5,
      },
      { match: nth(2), response: { content: "At last." } },
    ]);
    await runElsewhere(world, "--mode", "bypass");
    assert.match(shown(world, "notice"), /answered 529.*Trying again.*Trying again/s);
    assert.equal(shown(world, "text"), "At last.");
    assert.ok(!world.exists("f"));
  });
}
