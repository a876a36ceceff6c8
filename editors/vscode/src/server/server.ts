import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import os from "node:os";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import type * as vscode from "vscode";
import { fromHome } from "../editor/folders";
import type {
  AgentMeta,
  ClientMeta,
  ModelFault,
  Notifications,
  Requests,
  Responses,
} from "./protocol";

const NOT_FOUND = -32002;
const START_LIMIT_MS = 30_000;
const EXIT_LIMIT_MS = 3000;

const NOTIFICATIONS = [
  "_galley/delivered",
  "_galley/waiting",
  "_galley/draft",
  "_galley/status",
  "_galley/resources",
  "_galley/listening",
  "_galley/reset",
] as const;
const REQUESTS = [
  "_galley/ask",
  "_galley/unsaved",
  "_galley/editBuffer",
  "_galley/diagnostics",
  "_galley/encoding",
] as const;

/** The methods that the server calls on the editor. */
export type Client = {
  [M in (typeof NOTIFICATIONS)[number]]: (params: Notifications[M]) => void;
} & {
  [M in (typeof REQUESTS)[number]]: (params: Requests[M]) => acp.MaybePromise<Responses[M]>;
} & {
  "session/update": (params: acp.SessionNotification) => void;
};

export interface Launch {
  program: string;
  env: NodeJS.ProcessEnv;
  client: Client;
  log: vscode.LogOutputChannel;
}

export function isNotFound(error: unknown): boolean {
  return error instanceof acp.RequestError && error.code === NOT_FOUND;
}

export function modelFaultOf(error: unknown): ModelFault | undefined {
  if (!(error instanceof acp.RequestError)) return undefined;
  return (error.data as { galley?: ModelFault } | undefined)?.galley;
}

function appFor(client: Client): acp.ClientApp {
  const app = acp.client({ name: "galley-vscode" });
  // Params are not validated here, since the server's tests check them against the same schema.
  const trusted = (params: unknown) => params as never;
  app.onNotification("session/update", ({ params }) => client["session/update"](params));
  for (const method of NOTIFICATIONS) {
    app.onNotification(method, trusted, ({ params }) => client[method](params));
  }
  for (const method of REQUESTS) {
    app.onRequest<never, unknown>(method, trusted, ({ params }) => client[method](params));
  }
  return app;
}

/** One `galley acp` process, and the connection to it. */
export class Server {
  /** Resolves with a description of how the process ended. */
  readonly ended: Promise<string>;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #connection: acp.ClientConnection;
  #lastStderrLine = "";

  private constructor({ program, env, client, log }: Launch) {
    log.info(`Starting ${program}`);
    const child = (this.#process = spawn(program, ["acp"], { cwd: os.homedir(), env }));
    createInterface({ input: child.stderr }).on("line", (line) => {
      this.#lastStderrLine = line;
      log.info(line);
    });
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(error.message));
      child.on("close", (status, signal) => resolve(signal ?? `exit status ${String(status)}`));
    });
    const input = Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>;
    this.#connection = appFor(client).connect(acp.ndJsonStream(Writable.toWeb(child.stdin), input));
    // Without its connection, a process would only keep the drafts locked.
    void this.#connection.closed.then(() => this.stop());
  }

  static async start(launch: Launch): Promise<Server> {
    const server = new Server(launch);
    const timer = setTimeout(() => void server.stop(), START_LIMIT_MS);
    const meta = await server.#initialize().catch(() => undefined);
    clearTimeout(timer);
    if (meta) return server;
    await server.stop();
    const failure = `${fromHome(launch.program)} did not answer as Galley's server`;
    throw new Error(`${failure} (${await server.ended}). ${server.#lastStderrLine}`.trim());
  }

  async #initialize(): Promise<AgentMeta | undefined> {
    const { agentCapabilities } = await this.acp.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {
        _meta: { galley: { version: 1, encoding: true } satisfies ClientMeta },
      },
    });
    return agentCapabilities?._meta?.galley as AgentMeta | undefined;
  }

  get acp(): acp.ClientContext {
    return this.#connection.agent;
  }

  /** Closes the server's input, which makes it stop its commands, keep the drafts and exit. */
  async stop(): Promise<void> {
    this.#process.stdin.end();
    const timer = setTimeout(() => this.#process.kill("SIGKILL"), EXIT_LIMIT_MS);
    await this.ended;
    clearTimeout(timer);
  }
}
