import { useState } from "preact/hooks";
import type { Question } from "../src/chat/messages";
import type { Choice, ChoiceId } from "../src/server/protocol";
import { Icon, Link, Patch, Pre } from "./controls";
import { host, run } from "./host";

/** The same keys as in `galley run`. They work only while the card has the focus. */
const KEYS: Record<ChoiceId, { key: string; name: string; label: string }> = {
  once: { key: "y", name: "Y", label: "Y" },
  session: { key: "a", name: "A", label: "A" },
  project: { key: "p", name: "P", label: "P" },
  draft: { key: "d", name: "D", label: "D" },
  all: { key: "A", name: "Shift+A", label: "⇧A" },
  refuse: { key: "n", name: "N", label: "N" },
  stop: { key: "Escape", name: "Escape", label: "Esc" },
};
const PERSISTENT: ChoiceId[] = ["session", "project", "all"];

/** Uses Shift rather than the letter's case, or Caps Lock would turn `a` into the broader `A`. */
function keyOf({ key, shiftKey }: KeyboardEvent): string {
  if (key.length > 1) return key;
  return shiftKey ? key.toUpperCase() : key.toLowerCase();
}

function Details({ question }: { question: Question }) {
  const { kind, subject, folder, detail, patches, document: path } = question;
  return (
    <div class="details" id="question-details">
      {subject && <Pre class="subject">{subject}</Pre>}
      {folder && <p class="muted">In {folder}</p>}
      {detail && <p class="muted">{detail}</p>}
      {patches.map((patch) => (
        <>
          <p>{patch.path}</p>
          <Patch text={patch.text} />
        </>
      ))}
      {path && (
        <Link onClick={() => host.postMessage({ type: "openLocation", location: { path } })}>
          Edit the plan
        </Link>
      )}
      {kind === "review" && <Link onClick={() => run("openAll")}>Review the changes</Link>}
    </div>
  );
}

/** Choices that apply beyond this call are rarely wanted, so they come last, as flat buttons. */
function Answers({ question, answer }: { question: Question; answer: (id: ChoiceId) => void }) {
  const { kind, choices } = question;
  const persistent = choices.filter(
    ({ id }) => (kind === "call" || kind === "host") && PERSISTENT.includes(id),
  );
  const usual = choices.filter((choice) => !persistent.includes(choice));
  const button = ({ id, label }: Choice, look: string) => (
    <button class={look} aria-keyshortcuts={KEYS[id].name} onClick={() => answer(id)}>
      <span class="grow">{label}</span>
      <kbd aria-hidden>{KEYS[id].label}</kbd>
    </button>
  );
  return (
    <div class="answers">
      {usual.map((choice, index) => button(choice, index === 0 ? "button primary" : "button"))}
      {persistent.map((choice) => button(choice, "flat"))}
    </div>
  );
}

export function QuestionCard({ question }: { question: Question }) {
  const [note, setNote] = useState("");
  const { id, title, choices, takesNote } = question;

  function answer(choice: ChoiceId) {
    host.postMessage({ type: "answer", id, answer: { choice, note } });
    // The card is about to be removed, so move the focus to the composer.
    if (document.hasFocus()) document.getElementById("composer")?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const choice =
      event.target instanceof HTMLInputElement
        ? event.key === "Enter" && "refuse"
        : choices.find((it) => KEYS[it.id].key === keyOf(event))?.id;
    if (!choice) return;
    event.preventDefault();
    answer(choice);
  }

  return (
    <section
      id="question"
      class="question"
      tabIndex={-1}
      aria-label={title}
      aria-describedby="question-details"
      onKeyDown={onKeyDown}
    >
      <h2 class="row">
        <Icon name={question.kind === "plan" ? "checklist" : "shield"} />
        {title}
      </h2>
      <Details question={question} />
      <Answers question={question} answer={answer} />
      {takesNote && (
        <input
          aria-label="Refuse with a note"
          placeholder="Or say what to do instead"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
      )}
    </section>
  );
}
