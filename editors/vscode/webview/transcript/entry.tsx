import type { FailureItem, Item } from "../../src/chat/messages";
import { Button, Icon, Link } from "../controls";
import { host, run } from "../host";
import { Help, Listing } from "./listings";
import { Markdown } from "./markdown";
import { Reply, UserMessage } from "./message";
import { ToolCard } from "./tool-card";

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

function retry(): void {
  host.postMessage({ type: "retry" });
}

function Failure({ item, isLatest }: { item: FailureItem; isLatest: boolean }) {
  const { text, needsSetUp, canRetry, logIn } = item;
  return (
    <div class="failure">
      <div class="row">
        <Icon name="error" label="Error" />
        <div class="plain">{text}</div>
      </div>
      {isLatest && (needsSetUp || canRetry || logIn) && (
        <div class="row when-idle">
          {needsSetUp && (
            <Button primary onClick={() => run("setUpModel")}>
              Set Up a Model
            </Button>
          )}
          {logIn && (
            <Button primary onClick={() => host.postMessage({ type: "logIn", guest: logIn })}>
              Log In in a Terminal
            </Button>
          )}
          {canRetry && <Button onClick={retry}>Try Again</Button>}
        </div>
      )}
    </div>
  );
}

function Unfinished({ text, isLatest }: { text: string; isLatest: boolean }) {
  return (
    <div class="row unfinished">
      <Icon name="debug-pause" />
      <span class="grow muted">{text}</span>
      {isLatest && (
        <span class="when-idle">
          <Button onClick={retry}>Continue</Button>
        </span>
      )}
    </div>
  );
}

/** Only the `isLatest` entry offers a way on, since the server can only retry the last turn. */
export function Entry({ item, isLatest }: { item: Item; isLatest: boolean }) {
  switch (item.kind) {
    case "user":
      return <UserMessage item={item} />;
    case "reply":
      return <Reply text={item.text} />;
    case "thought":
      return <Thought text={item.text} />;
    case "tool":
      return <ToolCard item={item} />;
    case "listing":
      return <Listing text={item.text} />;
    case "help":
      return <Help text={item.text} />;
    case "error":
      return <Failure item={item} isLatest={isLatest} />;
    case "unfinished":
      return <Unfinished text={item.text} isLatest={isLatest} />;
    case "notice":
      return <Notice text={item.text} />;
  }
}
