import { useState } from "preact/hooks";
import type { Action, Option, Question, SessionState } from "../../src/chat/messages";
import { Icon, IconButton } from "../controls";
import { run } from "../host";
import { Attachments } from "./attachments";
import { GuestOptions } from "./guest-options";
import { Input } from "./input";
import { Permissions } from "./permissions";
import { answeredQuestion, attachments, isEmpty, send, text } from "./unsent";

function Picker({ option, action }: { option?: Option; action: Action }) {
  if (!option) return null;
  const choice = option.choices.find(({ value }) => value === option.value);
  // For the model `default`, the description holds the name of the actual model.
  const isDefaultModel = option.id === "model" && option.value === "default";
  const shown = (isDefaultModel && choice?.description) || (choice?.name ?? option.value);
  const label = `${option.name}: ${shown}`;
  return (
    <button
      class={`flat ${option.id}`}
      title={label}
      aria-label={label}
      onClick={() => run(action)}
    >
      <span class="clipped">{shown}</span>
      <Icon name="chevron-down" />
    </button>
  );
}

/** Mirrors the server's rule: text with no attachment that starts with `!`, but not with `![`. */
function NoSandboxWarning() {
  if (!/^!(?!\[)/.test(text.value) || attachments.value.length > 0) return null;
  return (
    <div class="row warning" role="alert">
      <Icon name="warning" />
      This runs on your real files, with no sandbox and no undo.
    </div>
  );
}

function effectOfSending(answered?: Question): string {
  if (!answered) return "A question above waits. This is queued until you answer it.";
  if (answered.kind === "plan") return "Enter keeps planning, with this note.";
  return "Enter refuses, with this reason.";
}

function QuestionHint({ question }: { question?: Question }) {
  const answered = answeredQuestion.value;
  // A sub-agent's question holds up no message, and the model's own one expects this text.
  if (!question || question.taskId !== undefined || answered?.kind === "model" || isEmpty()) {
    return null;
  }
  return (
    <div class="row warning" role="status">
      <Icon name="info" />
      {effectOfSending(answered)}
    </div>
  );
}

export function Composer({ session }: { session?: SessionState }) {
  const [showsPermissions, showPermissions] = useState(false);
  const options = session?.options ?? [];
  return (
    <div class="composer">
      <Attachments openFile={session?.openFile} />
      <Input session={session} />
      <NoSandboxWarning />
      <QuestionHint question={session?.question} />
      <div class="toolbar">
        <Picker option={options.find(({ id }) => id === "mode")} action="pickMode" />
        <Picker option={options.find(({ id }) => id === "model")} action="pickModel" />
        <Picker option={options.find(({ id }) => id === "environment")} action="pickEnvironment" />
        <IconButton
          icon="settings"
          label="Permissions"
          expanded={showsPermissions}
          onClick={() => showPermissions(!showsPermissions)}
        />
        <span class="grow" />
        {session?.isBusy ? (
          <IconButton icon="stop-circle" label="Stop" onClick={() => run("stop")} />
        ) : (
          <IconButton icon="debug-step-back" label="Rewind" onClick={() => run("rewind")} />
        )}
        <IconButton icon="send" label="Send" disabled={!session || isEmpty()} onClick={send} />
      </div>
      <GuestOptions options={options} />
      {showsPermissions && <Permissions options={options} />}
    </div>
  );
}
