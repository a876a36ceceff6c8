import type * as acp from "@agentclientprotocol/sdk";
import type { PromptMeta, Requests, Responses } from "./protocol";

/** The server drops a message over 32 MiB without reading its id, so it would never be answered. */
const PROMPT_LIMIT_MIB = 31;

/** The requests that concern one session. */
export class Channel {
  constructor(
    private readonly agent: acp.ClientContext,
    readonly sessionId: string,
  ) {}

  request<M extends keyof Requests>(
    method: M,
    params: Omit<Requests[M], "sessionId">,
  ): Promise<Responses[M]> {
    return this.agent.request<Responses[M]>(method, { ...params, sessionId: this.sessionId });
  }

  async prompt(prompt: acp.ContentBlock[], galley: PromptMeta): Promise<acp.PromptResponse> {
    if (Buffer.byteLength(JSON.stringify(prompt)) > PROMPT_LIMIT_MIB * 2 ** 20) {
      throw new Error(`A message and its attachments may have ${PROMPT_LIMIT_MIB} MiB.`);
    }
    const _meta = { galley };
    return this.agent.request("session/prompt", { sessionId: this.sessionId, prompt, _meta });
  }

  async setOption(configId: string, value: string): Promise<void> {
    const params = { sessionId: this.sessionId, configId, value };
    await this.agent.request("session/set_config_option", params);
  }

  async close(): Promise<void> {
    await this.agent.request("session/close", { sessionId: this.sessionId });
  }

  notify(method: "session/cancel" | "_galley/refresh"): void {
    // This only fails if the server has died, which is reported once, elsewhere.
    this.agent.notify(method, { sessionId: this.sessionId }).catch(() => undefined);
  }
}
