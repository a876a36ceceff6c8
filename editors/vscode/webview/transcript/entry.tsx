import type { Item, UserItem } from "../../src/chat/messages";
import { recall } from "../composer/unsent";
import { Button, Icon, Link, Pre } from "../controls";
import { host, run } from "../host";
import { Markdown } from "./markdown";
import { ToolCard } from "./tool-card";

/** The rest of this server message is advice for a terminal, which a button replaces. */
const NO_MODEL = /^No model is configured[^.]*\./;

function UserMessage({ text, attachments }: UserItem) {
  return (
    <article class="user" aria-label="You">
      <div class="plain">{text}</div>
      {attachments.map((label) => (
        <span class="chip">{label}</span>
      ))}
    </article>
  );
}

function Thought({ text }: { text: string }) {
  return (
    <details class="thought">
      <summary class="row">
        <Icon name="chevron-right" />
        Reasoning
      </summary>
      <Markdown text={text} />
    </details>
  );
}

/** A bundled `galley` is not on PATH, so a notice that names `galley doctor` gets a link to it. */
function Notice({ text }: { text: string }) {
  return (
    <div class="row notice muted">
      <Icon name="info" />
      <div class="grow">
        <div class="plain">{text}</div>
        {text.includes("galley doctor") && (
          <Link onClick={() => run("checkMachine")}>Check this machine</Link>
        )}
      </div>
    </div>
  );
}

function setUpModel(): void {
  // Setup restarts the server, which loses a session with no turn, so restore the message first.
  recall();
  run("setUpModel");
}

function Failure({ text, isLast }: { text: string; isLast: boolean }) {
  const noModel = NO_MODEL.exec(text)?.[0];
  return (
    <div class="failure">
      <div class="row">
        <Icon name="error" label="Error" />
        <div class="plain">{noModel ?? text}</div>
      </div>
      {isLast && (
        <div class="row">
          {noModel && (
            <Button primary onClick={setUpModel}>
              Set Up a Model
            </Button>
          )}
          <Button onClick={() => host.postMessage({ type: "retry" })}>Try Again</Button>
        </div>
      )}
    </div>
  );
}

export function Entry({ item, isLast }: { item: Item; isLast: boolean }) {
  switch (item.kind) {
    case "user":
      return <UserMessage {...item} />;
    case "reply":
      return (
        <article aria-label="Galley">
          <Markdown text={item.text} />
        </article>
      );
    case "thought":
      return <Thought text={item.text} />;
    case "tool":
      return <ToolCard item={item} />;
    case "listing":
      return <Pre class="listing">{item.text}</Pre>;
    case "error":
      return <Failure text={item.text} isLast={isLast} />;
    case "notice":
      return <Notice text={item.text} />;
  }
}
