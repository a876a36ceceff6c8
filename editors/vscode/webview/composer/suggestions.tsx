import type { AvailableCommand } from "@agentclientprotocol/sdk";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Attachment, Mention } from "../../src/chat/messages";
import { host, listen } from "../host";

export interface Suggestion {
  /** Takes the place of the word before the caret. */
  word: string;
  detail: string;
  attachment?: Attachment;
}

function useMentions(query: string | undefined): Mention[] {
  const [found, setFound] = useState<Mention[]>([]);
  useEffect(() => {
    if (query === undefined) return undefined;
    host.postMessage({ type: "findMentions", query });
    return listen("mentions", (answer) => {
      if (answer.query === query) setFound(answer.mentions);
    });
  }, [query]);
  if (query === undefined) return [];
  // Until the new results arrive, the old ones are filtered by what has been typed.
  return found.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()));
}

/** What could complete `typed`, the text before the caret: a slash command or a mention. */
export function useSuggestions(typed: string, commands: AvailableCommand[]): Suggestion[] {
  const mentions = useMentions(/(?:^|\s)@(\S*)$/.exec(typed)?.[1]);
  if (!/^\/\S*$/.test(typed)) return mentions.map((it) => ({ ...it, word: `@${it.name}` }));
  return commands
    .map(({ name, description }) => ({ word: `/${name}`, detail: description }))
    .filter(({ word }) => word.startsWith(typed));
}

interface Props {
  suggestions: Suggestion[];
  active: number;
  onPick: (suggestion: Suggestion) => void;
}

export function Suggestions({ suggestions, active, onPick }: Props) {
  useLayoutEffect(() => {
    document.getElementById(`suggestion-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active]);
  return (
    <ul id="suggestions" role="listbox" aria-label="Suggestions" tabIndex={-1}>
      {suggestions.map((suggestion, index) => (
        <li
          id={`suggestion-${index}`}
          class="row"
          role="option"
          title={suggestion.detail}
          aria-selected={index === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onPick(suggestion)}
        >
          <span class="clipped">{suggestion.word}</span>
          <span class="clipped detail">{suggestion.detail}</span>
        </li>
      ))}
    </ul>
  );
}
