import os from "node:os";
import type * as acp from "@agentclientprotocol/sdk";
import { editBuffer, fileEncoding, unsavedBuffers } from "../editor/buffers";
import { editorDiagnostics } from "../editor/diagnostics";
import { workspaceRoots } from "../editor/folders";
import { Channel } from "../server/channel";
import type { OpenMeta, SessionMeta } from "../server/protocol";
import { type Client, type Launch, Server } from "../server/server";
import type { Bookmark } from "./bookmarks";
import { Session } from "./session";

type OpenSessions = Map<string, Session>;

function clientFor(sessions: OpenSessions, onChange: () => void): Client {
  const change = (id: string, action: (session: Session) => void) => {
    const session = sessions.get(id);
    if (session) action(session);
    onChange();
  };
  return {
    "session/update": ({ sessionId, update }) =>
      change(sessionId, (session) => session.apply(update)),
    "_galley/delivered": (delivery) =>
      change(delivery.sessionId, (session) => session.markDelivered(delivery)),
    "_galley/waiting": ({ sessionId, text }) =>
      change(sessionId, (session) => session.setWaiting(text)),
    "_galley/reset": ({ sessionId }) =>
      change(sessionId, ({ conversation }) => conversation.startReplay()),
    "_galley/draft": (delta) => change(delta.sessionId, ({ draft }) => draft.apply(delta)),
    "_galley/status": (status) =>
      change(status.sessionId, (session) => session.updateStatus(status)),
    "_galley/resources": ({ sessionId, ...resources }) =>
      change(sessionId, (session) => (session.resources = resources)),
    "_galley/listening": (opened) =>
      change(opened.sessionId, (session) => session.openedPorts.push(opened)),
    "_galley/ask": (question) =>
      sessions.get(question.sessionId)?.questions.ask(question) ?? { choice: "refuse" },
    "_galley/unsaved": unsavedBuffers,
    "_galley/editBuffer": editBuffer,
    "_galley/diagnostics": () => ({ diagnostics: editorDiagnostics() }),
    "_galley/encoding": fileEncoding,
  };
}

function foldersFor(scratchFolder?: string) {
  // ACP requires a `cwd`, though the server ignores it for a new scratch session.
  const [cwd = os.homedir(), ...additionalDirectories] = scratchFolder
    ? [scratchFolder]
    : workspaceRoots();
  return { cwd, additionalDirectories, mcpServers: [] };
}

/**
 * A running server and the sessions that are open in it. A session is registered as soon as its id
 * is known, with no wait in between, because its updates follow at once.
 */
export class Connection {
  private constructor(
    readonly server: Server,
    readonly sessions: OpenSessions,
    private readonly onChange: () => void,
  ) {}

  static async start(launch: Omit<Launch, "client">, onChange: () => void): Promise<Connection> {
    const sessions: OpenSessions = new Map();
    const server = await Server.start({ ...launch, client: clientFor(sessions, onChange) });
    return new Connection(server, sessions, onChange);
  }

  async create(scratch: boolean): Promise<Session> {
    const _meta = { galley: { scratch } satisfies OpenMeta };
    const opened = await this.server.acp.request("session/new", { ...foldersFor(), _meta });
    const { roots } = opened._meta?.galley as SessionMeta;
    const session = this.#register(opened.sessionId, scratch ? roots[0] : undefined);
    session.conversation.setOptions(opened.configOptions ?? []);
    return session;
  }

  async load({ id, scratchFolder }: Bookmark): Promise<Session> {
    const session = this.#register(id, scratchFolder);
    session.conversation.startReplay();
    try {
      const params = { ...foldersFor(scratchFolder), sessionId: id };
      const opened = await this.server.acp.request<acp.LoadSessionResponse>("session/load", params);
      session.conversation.setOptions(opened.configOptions ?? []);
      session.conversation.isReplaying = false;
      return session;
    } catch (error) {
      this.sessions.delete(id);
      throw error;
    }
  }

  async fork(parent: Session, kind: OpenMeta): Promise<Session> {
    // Forking is unstable in ACP, so the SDK has no types for it. It answers as `session/new` does.
    const opened = await this.server.acp.request<acp.NewSessionResponse>("session/fork", {
      ...foldersFor(parent.scratchFolder),
      sessionId: parent.id,
      _meta: { galley: kind },
    });
    const session = this.#register(opened.sessionId, parent.scratchFolder);
    session.isSideChat = kind.sideChat ?? false;
    session.conversation.setOptions(opened.configOptions ?? []);
    if (!kind.sideChat) session.conversation.transcript.reset(parent.conversation.transcript.items);
    return session;
  }

  async list(): Promise<acp.SessionInfo[]> {
    return (await this.server.acp.request("session/list", {})).sessions;
  }

  async close(session: Session): Promise<void> {
    this.sessions.delete(session.id);
    this.onChange();
    await session.channel.close();
  }

  async delete(sessionId: string): Promise<void> {
    await this.server.acp.request("session/delete", { sessionId });
    this.sessions.delete(sessionId);
    this.onChange();
  }

  #register(id: string, scratchFolder: string | undefined): Session {
    const session = new Session(new Channel(this.server.acp, id), scratchFolder, this.onChange);
    this.sessions.set(id, session);
    return session;
  }
}
