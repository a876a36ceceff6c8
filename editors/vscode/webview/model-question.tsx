import type { Question } from "../src/chat/messages";
import type { AskResponse } from "../src/server/protocol";
import { Icon } from "./controls";
import { host, run } from "./host";
import { Details, isPlainKey, useTakesAnswers } from "./question-parts";

/** The model's own question. The composer takes an answer in the user's own words. */
export function ModelQuestionCard({ question }: { question: Question }) {
  const { id, title, detail, suggestions = [] } = question;
  const takesAnswers = useTakesAnswers();

  function answer(response: AskResponse) {
    if (!takesAnswers) return;
    host.postMessage({ type: "answer", id, answer: response });
    if (document.hasFocus()) document.getElementById("composer")?.focus();
  }
  const pick = (note: string) => answer({ choice: "once", note });
  const skip = () => answer({ choice: "refuse" });

  function onKeyDown(event: KeyboardEvent) {
    if (!isPlainKey(event)) return;
    const suggestion = suggestions[Number(event.key) - 1];
    if (suggestion !== undefined) pick(suggestion);
    else if (event.key.toLowerCase() === "n") skip();
    else if (event.key === "Escape") run("stop");
    else return;
    event.preventDefault();
  }

  return (
    <section
      id="question"
      class="question from-model"
      tabIndex={-1}
      aria-label={title}
      aria-describedby="question-details"
      onKeyDown={onKeyDown}
    >
      <h2 class="row">
        <Icon name="question" />
        {title}
      </h2>
      <Details>
        <div class="plain">{detail}</div>
      </Details>
      <div class="answers" role="group" aria-disabled={!takesAnswers}>
        {suggestions.map((text, index) => (
          <button class="button" aria-keyshortcuts={`${index + 1}`} onClick={() => pick(text)}>
            <span class="grow">{text}</span>
            <kbd aria-hidden>{index + 1}</kbd>
          </button>
        ))}
        <button class="flat" aria-keyshortcuts="N" onClick={skip}>
          <span class="grow">Skip, and let it decide</span>
          <kbd aria-hidden>N</kbd>
        </button>
      </div>
    </section>
  );
}
