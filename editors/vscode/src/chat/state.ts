import { fromHome } from "../editor/folders";
import { openFileLabel } from "../editor/open-file";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import type { SessionState, State, Tab } from "./messages";

/** The server cannot replace a client's session, so this command is the extension's own. */
const NEW_COMMAND = { name: "new", description: "Start a new session" };

function tabOf({ id, title, isBusy, questions }: Session): Tab {
  if (questions.first) return { id, title, state: "asking" };
  return { id, title, state: isBusy ? "busy" : "idle" };
}

/** A command's folder goes without saying if it is the only root. */
function folderToName(folder?: string, roots: string[] = []): string | undefined {
  return !folder || (roots.length === 1 && roots[0] === folder) ? undefined : fromHome(folder);
}

function sessionStateOf(session: Session): SessionState {
  const { status, conversation } = session;
  const question = session.questions.first;
  return {
    id: session.id,
    isBusy: session.isBusy,
    activity: session.activity,
    queued: session.queued,
    modelProblem: session.modelProblem,
    isScratch: session.scratchFolder !== undefined,
    workspace: status && { roots: status.roots, draft: status.draft, sandboxed: status.sandboxed },
    options: conversation.options,
    commands: [...conversation.commands, NEW_COMMAND],
    todos: conversation.todos,
    usage: conversation.usage,
    question: question && { ...question, folder: folderToName(question.folder, status?.roots) },
    tasks: status?.tasks ?? [],
    resources: session.resources,
    unsentNotes: status?.unsentNotes ?? 0,
    draft: session.draft.summary,
    openFile: openFileLabel(session),
  };
}

/** The webview's state, apart from the transcript. It is small, so it is always sent whole. */
export function stateOf({ current, open, problem }: Sessions): State {
  return { problem, session: current && sessionStateOf(current), tabs: open.map(tabOf) };
}
