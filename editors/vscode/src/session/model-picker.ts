import * as vscode from "vscode";
import {
  type ModelServer,
  type ModelSettings,
  type VendorKey,
  variablesFor,
} from "../server/model-settings";
import type { Model } from "../server/protocol";
import { confirm } from "../ui/dialogs";
import { withoutIcons } from "../ui/text";
import { checkModel } from "./model-check";
import type { Session } from "./session";
import type { Sessions } from "./sessions";

interface Step extends vscode.QuickPickItem {
  /** A separator has none. */
  run?: () => Promise<void>;
}

const APIS = [
  { api: "chat", label: "Chat Completions", description: "Most servers speak this" },
  { api: "responses", label: "OpenAI Responses" },
  { api: "anthropic", label: "Anthropic Messages" },
];

const GUESTS: Step = { label: "Other agents", kind: vscode.QuickPickItemKind.Separator };

async function chooseStep(steps: Step[] | Promise<Step[]>, placeHolder: string): Promise<void> {
  const picked = await vscode.window.showQuickPick(steps, { placeHolder });
  await picked?.run?.();
}

async function ask(options: vscode.InputBoxOptions): Promise<string | undefined> {
  // The box stays open when it loses the focus, since people switch windows to copy a key.
  return (await vscode.window.showInputBox({ ignoreFocusOut: true, ...options }))?.trim();
}

function askForKey(title: string): Promise<string | undefined> {
  return ask({ title, password: true, prompt: "It is kept in VS Code's secret storage." });
}

function checkAddress(text: string): string | undefined {
  const isValid = /^https?:\/\//.test(text.trim()) && URL.canParse(text);
  return isValid ? undefined : "Write an address that starts with http:// or https://.";
}

async function askForServer(old: ModelServer): Promise<ModelServer | undefined> {
  const baseUrl = await ask({
    title: "The server's address, up to and including /v1",
    value: old.baseUrl,
    placeHolder: "http://127.0.0.1:8000/v1",
    validateInput: checkAddress,
  });
  if (!baseUrl) return undefined;
  const speaks = await vscode.window.showQuickPick(APIS, { placeHolder: "Which API it speaks" });
  if (!speaks) return undefined;
  const name = await ask({ title: "The model's name", value: old.name });
  return name === undefined ? undefined : { baseUrl, api: speaks.api, name };
}

/** Lets the user choose among the available models, or set up a first one. */
export class ModelPicker {
  constructor(
    private readonly sessions: Sessions,
    private readonly settings: ModelSettings,
  ) {}

  async pick(): Promise<void> {
    await chooseStep(this.#modelsOf(await this.sessions.ready()), "Choose a model");
  }

  async setUp(): Promise<void> {
    const steps: Step[] = [
      this.#vendor("Anthropic", "ANTHROPIC_API_KEY", "anthropic"),
      this.#vendor("OpenAI", "OPENAI_API_KEY", "openai"),
      {
        label: "Ollama, llama.cpp or LM Studio",
        detail: "Start it, and then choose one of its models",
        run: () => this.pick(),
      },
      {
        label: "Another server",
        detail: "Any that speaks OpenAI's or Anthropic's API",
        run: () => this.#useServer(this.settings.server),
      },
      {
        label: "A model on this machine",
        detail: "Galley downloads one with your next message, and runs it",
        run: () => this.#useLocalModel(),
      },
      {
        label: "Another agent",
        detail: "Claude Code, Codex, opencode or Gemini CLI, with its own login",
        run: () => this.#pickGuest(),
      },
    ];
    await chooseStep(steps, "Where is your model?");
  }

  async forgetKeys(): Promise<void> {
    await this.#restartAfter(async () => {
      await this.settings.forgetKeys();
      await this.settings.setChoice(undefined);
    });
  }

  async #modelsOf(session: Session): Promise<Step[]> {
    const { models } = await session.channel.request("_galley/models", {});
    const current = session.conversation.option("model")?.value;
    const [guests, plain] = [models.filter((it) => it.title), models.filter((it) => !it.title)];
    const steps = plain.map(({ id, description }) => ({
      label: withoutIcons(id),
      description: withoutIcons(id === current ? `${description} (current)` : description),
      run: () => this.#choose(id),
    }));
    return [
      ...steps,
      GUESTS,
      ...guests.map((guest) => this.#guestStep(guest, current)),
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      { label: "$(edit) Enter a Model's Name…", alwaysShow: true, run: () => this.#chooseByName() },
      { label: "$(gear) Set Up a Model…", alwaysShow: true, run: () => this.setUp() },
    ];
  }

  #guestStep({ id, title = id, description }: Model, current?: string): Step {
    const isCurrent = current === id || current?.startsWith(`${id}:`);
    return {
      label: withoutIcons(title),
      description: withoutIcons(isCurrent ? `${description} (current)` : description),
      run: () => this.#choose(id),
    };
  }

  async #pickGuest(): Promise<void> {
    const session = await this.sessions.ready();
    const { models } = await session.channel.request("_galley/models", {});
    const steps = models.filter(({ title }) => title).map((guest) => this.#guestStep(guest));
    await chooseStep(steps, "Which agent?");
  }

  async #choose(model: string): Promise<void> {
    const session = await this.sessions.ready();
    await session.channel.setOption("model", model);
    await this.settings.setChoice(model);
    await session.lookForModel();
  }

  async #chooseByName(value?: string): Promise<void> {
    const name = await ask({ title: "The model's name", value });
    if (!name) return;
    const verdict = await checkModel(this.sessions, name);
    if (verdict === "change") await this.#chooseByName(name);
    if (verdict === "use") await this.#choose(name);
  }

  async #useLocalModel(): Promise<void> {
    const verdict = await checkModel(this.sessions, "local");
    if (verdict === "change") await this.setUp();
    if (verdict === "use") await this.#choose("local");
  }

  #vendor(label: string, variable: VendorKey, model: string): Step {
    const run = async () => {
      const key = await askForKey(`Your ${label} API key`);
      if (!key) return;
      const verdict = await checkModel(this.sessions, model, { [variable]: key });
      if (verdict === "change") await run();
      if (verdict !== "use") return;
      await this.#finishSetUp(model, () => this.settings.setVendorKey(variable, key));
    };
    return { label, detail: "With your API key", run };
  }

  async #useServer(old: ModelServer): Promise<void> {
    const server = await askForServer(old);
    if (!server) return;
    const key = await askForKey("Its API key, if it needs one");
    if (key === undefined) return;
    const verdict = await checkModel(this.sessions, "default", variablesFor(server, key));
    if (verdict === "change") await this.#useServer(server);
    if (verdict !== "use") return;
    await this.#finishSetUp("default", () => this.settings.setServer(server, key));
  }

  async #finishSetUp(model: string, save: () => Promise<void>): Promise<void> {
    if (!(await this.#restartAfter(save))) return;
    await this.#choose(model);
    this.sessions.current?.addMessage(
      "notice",
      "The model is set up. Your next message goes to it.",
    );
  }

  /** The server reads keys only at startup. If the user declines a restart, nothing is changed. */
  async #restartAfter(change: () => Promise<void>): Promise<boolean> {
    const detail = "This change needs a restart, which stops the work that is under way.";
    const mayRestart = () => confirm("Restart Galley now?", detail, "Restart");
    if (this.sessions.hasActiveSession && !(await mayRestart())) return false;
    await change();
    await this.sessions.start();
    return true;
  }
}
