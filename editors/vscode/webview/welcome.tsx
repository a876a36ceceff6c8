import type { Action, Problem, SessionState } from "../src/chat/messages";
import { Button, Icon, Link } from "./controls";
import { run } from "./host";

const REMEDIES: Record<Problem["kind"], Record<string, Action>> = {
  untrusted: { "Manage Workspace Trust": "trust" },
  noProgram: { "Enter Its Path": "locateProgram", "Try Again": "restart" },
  noServer: { Restart: "restart", "Show Log": "showLog", "Check This Machine": "checkMachine" },
  noSession: {
    "Try Again": "restart",
    "Choose Where to Work": "pickPlace",
    "Check This Machine": "checkMachine",
  },
};

export function ProblemPage({ problem }: { problem: Problem }) {
  const remedies = Object.entries(REMEDIES[problem.kind]);
  return (
    <main class="page">
      <Icon name={problem.kind === "untrusted" ? "shield" : "warning"} />
      <p role="alert">{problem.message}</p>
      {remedies.map(([label, action], index) => (
        <Button primary={index === 0} onClick={() => run(action)}>
          {label}
        </Button>
      ))}
    </main>
  );
}

const NO_SANDBOX = "There is no sandbox, so commands can reach your real files.";

/** Says how the user's files are protected, which depends on the mode and the sandbox. */
function safetyNoticeOf({ options, workspace }: SessionState): string {
  const has = (id: string, value: string) =>
    options.some((it) => it.id === id && it.value === value);
  const landsAtOnce = has("mode", "bypass") || has("filesystem", "auto");
  if (!workspace) return "";
  if (!workspace.sandboxed) return landsAtOnce ? `Changes land at once. ${NO_SANDBOX}` : NO_SANDBOX;
  if (landsAtOnce) return "Changes land at once, and each landing can be undone.";
  return "Nothing reaches your files until you accept it, shell commands included.";
}

function NeedsModel({ problem }: { problem: string }) {
  return (
    <div class="page">
      <Icon name="diff-multiple" />
      <h1>Galley</h1>
      <p>{problem}</p>
      <Button primary onClick={() => run("setUpModel")}>
        Set Up a Model
      </Button>
      <p class="muted">
        Use an API key, a server of your own, a model on this machine, or another agent.
      </p>
    </div>
  );
}

export function Welcome({ session }: { session: SessionState }) {
  if (session.modelProblem) return <NeedsModel problem={session.modelProblem} />;
  return (
    <div class="page">
      <Icon name="diff-multiple" />
      <h1>Galley</h1>
      <p>{safetyNoticeOf(session)}</p>
      <ul class="hints muted">
        <li>
          <kbd>@</kbd> adds files and context
        </li>
        <li>
          <kbd>/</kbd> lists the commands
        </li>
      </ul>
      <Link onClick={() => run("setUpModel")}>Set up a model</Link>
    </div>
  );
}
