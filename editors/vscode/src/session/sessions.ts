import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Problem } from "../chat/messages";
import { waitForFolders, workspaceRoots } from "../editor/folders";
import type { ModelSettings } from "../server/model-settings";
import { MissingProgram, findProgram } from "../server/program";
import { type Launch, isNotFound } from "../server/server";
import { DisposableOwner } from "../ui/disposable-owner";
import { messageOf } from "../ui/text";
import { type Bookmark, Bookmarks } from "./bookmarks";
import { Connection } from "./connection";
import type { Session } from "./session";

/** After a window reload, the previous server may keep the session locked for a moment. */
const RESUME_PAUSES_MS = [250, 500, 1000, 2000];
const BATCH_MS = 30;
const CRASH_LIMIT = 3;
const CRASH_WINDOW_MS = 60_000;
const UNTRUSTED = "Galley starts once you trust this workspace.";

/** Owns the server and its open sessions. If no session can be shown, `problem` says why. */
export class Sessions extends DisposableOwner {
  current: Session | undefined;
  problem: Problem | undefined;
  readonly #changed = this.own(new vscode.EventEmitter<void>());
  /** Fires once for a burst of changes in any session, so that a stream cannot flood the window. */
  readonly onDidChange = this.#changed.event;
  readonly #bookmarks: Bookmarks;
  #connection: Connection | undefined;
  #batch: NodeJS.Timeout | undefined;
  #crashTimes: number[] = [];
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly models: ModelSettings,
    private readonly log: vscode.LogOutputChannel,
  ) {
    super();
    this.#bookmarks = new Bookmarks(context.globalState);
    this.own({ dispose: () => clearTimeout(this.#batch) });
  }

  get open(): Session[] {
    return [...(this.#connection?.sessions.values() ?? [])];
  }

  /** A session that waits for an answer, and if possible the current one. */
  get asking(): Session | undefined {
    return [this.current, ...this.open].find((session) => session?.questions.first);
  }

  /** Whether a restart would interrupt a turn or a background task. */
  get hasActiveSession(): boolean {
    return this.open.some(({ isActive }) => isActive);
  }

  get connection(): Connection {
    if (this.#connection) return this.#connection;
    throw new Error(this.problem?.message ?? "Galley is still starting.");
  }

  /** The current session, after any queued opening or closing has finished. */
  async ready(): Promise<Session> {
    await this.#queue;
    if (this.current) return this.current;
    throw new Error(this.problem?.message ?? "Galley has no session.");
  }

  /** Starts the server, or starts it again, and resumes the last session. */
  start(): Promise<void> {
    return this.#enqueue(async () => {
      await waitForFolders();
      const { current } = this;
      const bookmark = current && !current.isSideChat ? current : this.#bookmarks.last;
      await this.stop();
      if (await this.#connect()) await this.#showOrFail(() => this.#resumeOrCreate(bookmark));
    });
  }

  async stop(): Promise<void> {
    const connection = this.#connection;
    this.#connection = this.current = this.problem = undefined;
    this.#notifyChange();
    await connection?.server.stop();
  }

  /** How to start a server, perhaps with variables for settings that are not saved yet. */
  async launch(unsaved?: NodeJS.ProcessEnv): Promise<Omit<Launch, "client">> {
    if (!vscode.workspace.isTrusted) throw new Error(UNTRUSTED);
    const program = findProgram(this.context.extensionPath);
    return { program, env: await this.models.environment(unsaved), log: this.log };
  }

  show(session: Session): void {
    this.current = session;
    this.problem = undefined;
    if (!session.isSideChat) this.#bookmarks.set(session);
    // A fork may have changed the draft meanwhile.
    session.channel.notify("_galley/refresh");
    this.#notifyChange();
  }

  create(scratch = this.current?.scratchFolder !== undefined): Promise<void> {
    return this.#replaceCurrent(() => this.#create(scratch));
  }

  load(bookmark: Bookmark): Promise<void> {
    const { connection } = this;
    return this.#replaceCurrent(
      async () => connection.sessions.get(bookmark.id) ?? connection.load(bookmark),
    );
  }

  close(session: Session): Promise<void> {
    return this.#remove(() => this.connection.close(session));
  }

  delete(id: string): Promise<void> {
    return this.#remove(() => this.connection.delete(id));
  }

  #notifyChange(): void {
    this.#batch ??= setTimeout(() => {
      this.#batch = undefined;
      this.#changed.fire();
    }, BATCH_MS);
  }

  /** Opens and closes sessions one at a time, so that no operation sees another half done. */
  #enqueue(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => undefined);
    return done;
  }

  /** Switches sessions. The previous one is closed unless it is still active. */
  #replaceCurrent(open: () => Promise<Session>): Promise<void> {
    return this.#enqueue(async () => {
      const previous = this.current;
      this.show(await open());
      if (!previous || previous === this.current || previous.isActive) return;
      await this.connection.close(previous);
    });
  }

  #remove(remove: () => Promise<void>): Promise<void> {
    return this.#enqueue(async () => {
      await remove();
      if (this.current && this.open.includes(this.current)) return;
      await this.#showOrFail(async () => this.open.at(-1) ?? this.#create(false));
    });
  }

  /** Shows the opened session, or the error page, for when there is no session to fall back on. */
  async #showOrFail(open: () => Promise<Session>): Promise<void> {
    try {
      this.show(await open());
    } catch (error) {
      this.#fail("noSession", messageOf(error));
    }
  }

  async #connect(): Promise<boolean> {
    if (!vscode.workspace.isTrusted) {
      this.#fail("untrusted", UNTRUSTED);
      return false;
    }
    try {
      const connection = await Connection.start(await this.launch(), () => this.#notifyChange());
      this.#connection = connection;
      void connection.server.ended.then((how) => this.#recover(connection, how));
      return true;
    } catch (error) {
      this.#fail(error instanceof MissingProgram ? "noProgram" : "noServer", messageOf(error));
      return false;
    }
  }

  async #recover(connection: Connection, how: string): Promise<void> {
    if (connection !== this.#connection) return;
    const now = Date.now();
    this.#crashTimes = [...this.#crashTimes.filter((time) => now - time < CRASH_WINDOW_MS), now];
    if (this.#crashTimes.length >= CRASH_LIMIT) {
      await this.stop();
      this.#fail("noServer", `Galley's server keeps dying (${how}). Your changes are kept.`);
      return;
    }
    const message = `Galley's server died (${how}) and was restarted. Your changes are kept.`;
    this.log.error(message);
    await this.start();
    this.current?.addMessage("notice", message);
  }

  async #create(scratch: boolean): Promise<Session> {
    const session = await this.connection.create(scratch || workspaceRoots().length === 0);
    const { choice } = this.models;
    const report = (error: unknown) => session.addMessage("notice", messageOf(error));
    if (choice) await session.channel.setOption("model", choice).catch(report);
    void session.lookForModel();
    return session;
  }

  async #resumeOrCreate(bookmark: Bookmark | undefined): Promise<Session> {
    if (!bookmark) return this.#create(false);
    try {
      return await this.#resume(bookmark);
    } catch (error) {
      const session = await this.#create(bookmark.scratchFolder !== undefined);
      // A session that had no turn was never stored, so its absence is not reported.
      const notice = `This is a new session. ${messageOf(error)}`;
      if (!isNotFound(error)) session.addMessage("notice", notice);
      return session;
    }
  }

  async #resume(bookmark: Bookmark): Promise<Session> {
    for (const pause of RESUME_PAUSES_MS) {
      try {
        return await this.connection.load(bookmark);
      } catch (error) {
        if (isNotFound(error)) throw error;
        await sleep(pause);
      }
    }
    return this.connection.load(bookmark);
  }

  #fail(kind: Problem["kind"], message: string): void {
    this.log.error(message);
    this.current = undefined;
    this.problem = { kind, message };
    this.#notifyChange();
  }
}
