import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SessionState } from "../../src/chat/messages";
import { run } from "../host";
import { pasteImages } from "./attachments";
import { type Suggestion, Suggestions, useSuggestions } from "./suggestions";
import { attach, isEmpty, recall, send, text } from "./unsent";

type Keys = Partial<Record<string, () => void>>;

function writingKeys(session: SessionState | undefined): Keys {
  return {
    Enter: () => session && send(),
    Escape: session?.isBusy ? () => run("stop") : undefined,
    ArrowUp: isEmpty() ? recall : undefined,
  };
}

function press(keys: Keys, event: KeyboardEvent): void {
  const action = event.shiftKey || event.isComposing ? undefined : keys[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

function hintFor(session?: SessionState): string {
  if (session?.question?.kind === "model") return "Answer in your own words";
  if (session?.question) return "A question above waits for you";
  return session?.isBusy ? "Steer the agent while it works" : "Describe a task";
}

export function Input({ session }: { session?: SessionState }) {
  const ref = useRef<HTMLTextAreaElement>(null);
  /** The text before the caret, or nothing once suggestions have been dismissed. */
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(0);
  const suggestions = useSuggestions(typed, session?.commands ?? []);
  const chosen = suggestions[active];
  useLayoutEffect(() => setActive(0), [typed]);

  function pick({ word, attachment }: Suggestion) {
    const input = ref.current;
    if (!input) return;
    input.setRangeText(`${word} `, typed.search(/\S*$/), typed.length, "end");
    text.value = input.value;
    if (attachment) attach(attachment);
    setTyped("");
  }

  function choosingKeys(suggestion: Suggestion): Keys {
    const move = (by: number) => setActive((active + by + suggestions.length) % suggestions.length);
    const isWholeCommand = suggestion.word === text.value && !suggestion.attachment;
    return {
      ArrowDown: () => move(1),
      ArrowUp: () => move(-1),
      Escape: () => setTyped(""),
      Tab: () => pick(suggestion),
      Enter: () => {
        if (isWholeCommand) send();
        else pick(suggestion);
        setTyped("");
      },
    };
  }

  return (
    <>
      {chosen && <Suggestions suggestions={suggestions} active={active} onPick={pick} />}
      <textarea
        id="composer"
        ref={ref}
        rows={2}
        value={text.value}
        placeholder={hintFor(session)}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={chosen && "suggestions"}
        aria-activedescendant={chosen && `suggestion-${active}`}
        onInput={({ currentTarget: input }) => {
          text.value = input.value;
          setTyped(input.value.slice(0, input.selectionStart));
        }}
        onKeyDown={(event) => press(chosen ? choosingKeys(chosen) : writingKeys(session), event)}
        onBlur={() => setTyped("")}
        onPaste={pasteImages}
      />
    </>
  );
}
