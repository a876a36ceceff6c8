import { scenario } from "./support/rig.js";

scenario("the footer shows what the session has cost", async (window) => {
  const usage = { prompt_tokens: 900, completion_tokens: 10, cost: 0.25 };
  const choices = [{ index: 0, delta: { content: "Paid." }, finish_reason: "stop" }];
  await window.send("go", [{ events: [{ choices, usage }, "[DONE]"] }]);
  await window.chat.locator(".footer .cost").getByText("$0.25").waitFor();
});
