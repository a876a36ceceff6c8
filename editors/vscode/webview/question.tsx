import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Question } from "../src/chat/messages";
import type { Choice, ChoiceId } from "../src/server/protocol";
import { cardNote, restore } from "./composer/unsent";
import { Icon, Link, Patch } from "./controls";
import { host, run } from "./host";
import { Details, isPlainKey, useTakesAnswers } from "./question-parts";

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

function Request({ question }: { question: Question }) {
  const { kind, subject, folder, detail, patches, document: path } = question;
  const reason = (
    <div class="muted" id="question-reason">
      {folder && <p>In {folder}</p>}
      {detail && <p>{detail}</p>}
    </div>
  );
  // A long subject must not scroll away a reason such as that it leaves the sandbox.
  return (
    <>
      <Details>
        {subject ? <pre class="subject">{subject}</pre> : reason}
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
      </Details>
      {subject && reason}
    </>
  );
}

interface AnswersProps {
  question: Question;
  isEnabled: boolean;
  answer: (id: ChoiceId) => void;
}

/** Choices that apply beyond this call are rarely wanted, so they come last, and a call's are folded. */
function Answers({ question: { kind, choices }, isEnabled, answer }: AnswersProps) {
  const [isUnfolded, unfold] = useState(kind === "host");
  const persistent = choices.filter(
    ({ id }) => (kind === "call" || kind === "host") && PERSISTENT.includes(id),
  );
  const usual = choices.filter((choice) => !persistent.includes(choice));
  const button = ({ id, label }: Choice, look: string) => (
    <button key={id} class={look} aria-keyshortcuts={KEYS[id].name} onClick={() => answer(id)}>
      <span class="grow">{label}</span>
      <kbd aria-hidden>{KEYS[id].label}</kbd>
    </button>
  );
  return (
    <div class="answers" role="group" aria-disabled={!isEnabled}>
      {usual.map((choice, index) => button(choice, index === 0 ? "button primary" : "button"))}
      {isUnfolded && persistent.map((choice) => button(choice, "flat"))}
      {!isUnfolded && persistent.length > 0 && (
        <button key="unfold" class="flat muted" onClick={() => unfold(true)}>
          <Icon name="chevron-right" />
          Allow from now on…
        </button>
      )}
    </div>
  );
}

/** The note goes to the composer if its card leaves without it, as when the turn is stopped. */
function useNote() {
  const wasSent = useRef(false);
  useLayoutEffect(
    () => () => {
      if (!wasSent.current) restore({ text: cardNote.value, attachments: [] });
      cardNote.value = "";
    },
    [],
  );
  return function takeNote(): string {
    wasSent.current = true;
    return cardNote.value.trim();
  };
}

function NoteBox({ isPlan }: { isPlan: boolean }) {
  return (
    <input
      aria-label="A note for the agent"
      placeholder={`Add a note. Enter ${isPlan ? "keeps planning" : "refuses with it"}`}
      value={cardNote.value}
      onInput={(event) => (cardNote.value = event.currentTarget.value)}
    />
  );
}

export function QuestionCard({ question }: { question: Question }) {
  const { id, title, choices, takesNote } = question;
  const takesAnswers = useTakesAnswers();
  const takeNote = useNote();

  function answer(choice: ChoiceId) {
    if (!takesAnswers) return;
    host.postMessage({ type: "answer", id, answer: { choice, note: takeNote() } });
    // The card is about to be removed, so move the focus to the composer.
    if (document.hasFocus()) document.getElementById("composer")?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!isPlainKey(event)) return;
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
      aria-describedby="question-details question-reason"
      onKeyDown={onKeyDown}
    >
      <h2 class="row">
        <Icon name={question.kind === "plan" ? "checklist" : "shield"} />
        {title}
      </h2>
      <Request question={question} />
      <Answers question={question} isEnabled={takesAnswers} answer={answer} />
      {takesNote && <NoteBox isPlan={question.kind === "plan"} />}
    </section>
  );
}
