import type { ToolKind } from "@agentclientprotocol/sdk";
import { useState } from "preact/hooks";
import type { ToolItem } from "../../src/chat/messages";
import { Icon, IconButton, Patch, Pre } from "../controls";
import { host } from "../host";

const ICONS: Partial<Record<ToolKind, string>> = {
  read: "file",
  edit: "edit",
  search: "search",
  execute: "terminal",
  fetch: "globe",
};

function StatusIcon({ status, tool }: ToolItem) {
  if (status === "in_progress") return <Icon name="loading" label="Running" />;
  if (status === "failed") return <Icon name="error" label="Failed" />;
  return <Icon name={ICONS[tool] ?? "tools"} />;
}

function Output({ tool, status, output }: ToolItem) {
  if (tool === "edit" && status === "completed") return <Patch text={output} />;
  return (
    <Pre class="output">
      <span>{output.trimEnd()}</span>
    </Pre>
  );
}

/** The card is open while the call runs or if it failed, until the user toggles it. */
export function ToolCard({ item }: { item: ToolItem }) {
  const { tool, title, status, summary, output, location } = item;
  const [choice, setChoice] = useState<boolean>();
  const isOpen = choice ?? (status === "in_progress" || status === "failed");
  return (
    <div class={`tool ${tool}`}>
      <div class="row">
        <button class="flat grow" aria-expanded={isOpen} onClick={() => setChoice(!isOpen)}>
          <StatusIcon {...item} />
          <span class={isOpen ? "title" : "title clipped"}>{title}</span>
          <span class="summary clipped">{summary}</span>
        </button>
        {location && (
          <IconButton
            icon="go-to-file"
            label={`Open ${location.path}`}
            onClick={() => host.postMessage({ type: "openLocation", location })}
          />
        )}
      </div>
      {isOpen && output && <Output {...item} />}
    </div>
  );
}
