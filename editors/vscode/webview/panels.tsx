// The panels above the composer: the to-do list, background tasks and the draft's summary.
import type { PlanEntry } from "@agentclientprotocol/sdk";
import type { SessionState } from "../src/chat/messages";
import type { Task } from "../src/server/protocol";
import { countOf, shortCount } from "../src/ui/text";
import { Button, Icon, IconButton } from "./controls";
import { host, run } from "./host";

function Progress({ status }: PlanEntry) {
  if (status === "completed") return <Icon name="pass-filled" label="Done" />;
  if (status === "in_progress") return <Icon name="record" label="In progress" />;
  return <Icon name="circle-large-outline" label="To do" />;
}

export function Todos({ todos }: { todos: PlanEntry[] }) {
  if (todos.length === 0) return null;
  const done = todos.filter(({ status }) => status === "completed").length;
  const current = todos.find(({ status }) => status === "in_progress");
  return (
    <details class="todos">
      <summary class="row">
        <Icon name="chevron-right" />
        <span class="clipped grow">{current?.content ?? "To do"}</span>
        <span class="muted">{`${done} of ${todos.length}`}</span>
      </summary>
      <ul tabIndex={0} aria-label="To-do list">
        {todos.map((todo) => (
          <li class={`row ${todo.status}`}>
            <Progress {...todo} />
            {todo.content}
          </li>
        ))}
      </ul>
    </details>
  );
}

function stop({ id }: Task) {
  host.postMessage({ type: "stopTask", id });
}

function PortButton({ port }: { port: number }) {
  const label = `Open port ${port} in the browser`;
  const open = () => host.postMessage({ type: "openPort", port });
  return (
    <button class="flat link port" title={label} aria-label={label} onClick={open}>
      <Icon name="globe" />
      {port}
    </button>
  );
}

export function Tasks({ tasks }: { tasks: Task[] }) {
  if (tasks.length === 0) return null;
  return (
    <ul aria-label="Background work">
      {tasks.map((task) => (
        <li key={task.id} class="row">
          <Icon name="loading" />
          <code class="clipped grow" title={task.title}>
            {task.title}
          </code>
          {task.tokens !== undefined && (
            <span class="muted counts">{shortCount(task.tokens)} tokens</span>
          )}
          {task.ports?.map(({ port }) => (
            <PortButton port={port} />
          ))}
          <IconButton icon="debug-stop" label={`Stop ${task.title}`} onClick={() => stop(task)} />
        </li>
      ))}
      {tasks.length > 1 && (
        <li class="row">
          <span class="muted grow">{`${tasks.length} in the background`}</span>
          <Button onClick={() => tasks.forEach(stop)}>Stop All</Button>
        </li>
      )}
    </ul>
  );
}

function Waiting({ version, files, routine, added, removed }: SessionState["draft"]) {
  return (
    <div class="row draft">
      <span class="grow">
        {countOf(files, "change")}{" "}
        {added + removed > 0 && (
          <span class="counts">
            <span class="plus">+{added}</span> <span class="minus">−{removed}</span>
          </span>
        )}
      </span>
      <Button primary onClick={() => run("openAll")}>
        Review
      </Button>
      {routine > 0 && (
        <Button onClick={() => host.postMessage({ type: "acceptAll", version })}>
          {routine === files ? "Accept All" : `Accept ${routine}`}
        </Button>
      )}
    </div>
  );
}

export function DraftBar({ session: { draft, unsentNotes, isBusy } }: { session: SessionState }) {
  return (
    <>
      {draft.files > 0 && <Waiting {...draft} />}
      {unsentNotes > 0 && (
        <div class="row">
          <span class="grow">{countOf(unsentNotes, "note")} for the agent</span>
          {!isBusy && <Button onClick={() => run("sendNotes")}>Send Notes</Button>}
        </div>
      )}
    </>
  );
}
