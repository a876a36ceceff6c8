import * as vscode from "vscode";

const VENDOR_KEYS = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"] as const;
export type VendorKey = (typeof VENDOR_KEYS)[number];

export interface ModelServer {
  baseUrl: string;
  api: string;
  name: string;
}

/** A key is stored with its server's URL, so that changing the setting cannot send it elsewhere. */
interface ServerKey {
  baseUrl: string;
  key: string;
}

const SERVER_KEY = "GALLEY_API_KEY";
const CHOICE = "model";

export function variablesFor({ baseUrl, api, name }: ModelServer, key?: string): NodeJS.ProcessEnv {
  return { GALLEY_BASE_URL: baseUrl, GALLEY_API: api, GALLEY_MODEL: name, GALLEY_API_KEY: key };
}

/** VS Code's environment, without what would send a key or a header to another's server. */
function inheritedBeside(own: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = process.env;
  const dropped: string[] = [];
  for (const vendor of ["ANTHROPIC", "OPENAI"]) {
    // A key that was entered here is the vendor's own, and the inherited headers are the gateway's.
    if (own[`${vendor}_API_KEY`] && inherited[`${vendor}_BASE_URL`]) {
      dropped.push(`${vendor}_BASE_URL`, `${vendor}_CUSTOM_HEADERS`);
    }
  }
  const [server, inheritedServer] = [own.GALLEY_BASE_URL, inherited.GALLEY_BASE_URL];
  if (server && inheritedServer && server !== inheritedServer) dropped.push(SERVER_KEY);
  return Object.fromEntries(Object.entries(inherited).filter(([name]) => !dropped.includes(name)));
}

/** The user's model settings in VS Code. API keys are stored only in SecretStorage. */
export class ModelSettings {
  /** True while `setServer` writes its settings one by one, so that listeners ignore them. */
  isWriting = false;

  constructor(private readonly context: vscode.ExtensionContext) {}

  /** The model that new sessions start with. */
  get choice(): string | undefined {
    return this.context.globalState.get(CHOICE);
  }

  async setChoice(choice: string | undefined): Promise<void> {
    await this.context.globalState.update(CHOICE, choice);
  }

  get server(): ModelServer {
    const settings = vscode.workspace.getConfiguration("galley.model");
    return {
      baseUrl: settings.get("baseUrl", ""),
      api: settings.get("api", ""),
      name: settings.get("name", ""),
    };
  }

  async setServer(server: ModelServer, key: string): Promise<void> {
    const stored: ServerKey = { baseUrl: server.baseUrl, key };
    await this.context.secrets.store(SERVER_KEY, JSON.stringify(stored));
    const settings = vscode.workspace.getConfiguration("galley.model");
    this.isWriting = true;
    try {
      for (const [name, value] of Object.entries(server)) {
        await settings.update(name, value, vscode.ConfigurationTarget.Global);
      }
    } finally {
      this.isWriting = false;
    }
  }

  async setVendorKey(name: VendorKey, key: string): Promise<void> {
    await this.context.secrets.store(name, key);
  }

  async forgetKeys(): Promise<void> {
    for (const name of [...VENDOR_KEYS, SERVER_KEY]) await this.context.secrets.delete(name);
  }

  /** The environment for `galley`, with these settings and keys as variables, or `unsaved` ones. */
  async environment(unsaved: NodeJS.ProcessEnv = {}): Promise<NodeJS.ProcessEnv> {
    const variables = variablesFor(this.server, await this.#keyFor(this.server.baseUrl));
    for (const key of VENDOR_KEYS) variables[key] = await this.context.secrets.get(key);
    const set = Object.entries({ ...variables, ...unsaved }).filter(([, value]) => value);
    const own = Object.fromEntries(set);
    return { ...inheritedBeside(own), ...own };
  }

  async #keyFor(baseUrl: string): Promise<string | undefined> {
    const text = await this.context.secrets.get(SERVER_KEY);
    const stored = text ? (JSON.parse(text) as ServerKey) : undefined;
    return stored?.baseUrl === baseUrl ? stored.key : undefined;
  }
}
