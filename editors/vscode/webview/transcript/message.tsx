// The user's messages and the model's replies, with the actions that show on hovering.
import type { UserItem } from "../../src/chat/messages";
import { restore } from "../composer/unsent";
import { IconButton } from "../controls";
import { host } from "../host";
import { Markdown } from "./markdown";

function CopyButton({ text }: { text: string }) {
  const copy = () => host.postMessage({ type: "copy", text });
  return <IconButton icon="copy" label="Copy the message" onClick={copy} />;
}

function RewindButtons({ turn }: { turn: number }) {
  const rewind = (edits: boolean) => host.postMessage({ type: "rewindTo", turn, edits });
  return (
    <span class="when-idle">
      <IconButton icon="edit" label="Edit and resend" onClick={() => rewind(true)} />
      <IconButton
        icon="debug-step-back"
        label="Go back to before it"
        onClick={() => rewind(false)}
      />
    </span>
  );
}

export function UserMessage({ item }: { item: UserItem }) {
  const { text, attachments, openFile, turn } = item;
  return (
    <article class="user" aria-label="You">
      <div class="plain">{text}</div>
      {attachments.map(({ label }) => (
        <span class="chip">{label}</span>
      ))}
      {openFile && <span class="chip">{openFile}</span>}
      <div class="actions">
        <CopyButton text={text} />
        {turn === undefined ? (
          <IconButton icon="edit" label="Edit and resend" onClick={() => restore(item)} />
        ) : (
          <RewindButtons turn={turn} />
        )}
      </div>
    </article>
  );
}

export function Reply({ text }: { text: string }) {
  return (
    <article aria-label="Galley">
      <Markdown text={text} />
      <div class="actions">
        <CopyButton text={text} />
      </div>
    </article>
  );
}
