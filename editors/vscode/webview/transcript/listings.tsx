import type { AvailableCommand } from "@agentclientprotocol/sdk";
import { computed } from "@preact/signals";
import { state } from "../store";

/** A line that is too wide wraps, with an indent that sets it off from the next. */
export function Listing({ text }: { text: string }) {
  return (
    <pre class="listing">
      {text.split("\n").map((line) => (
        <div>{line || " "}</div>
      ))}
    </pre>
  );
}

const commands = computed(() => state.value.session?.commands ?? []);

function Command({ name, input, description }: AvailableCommand) {
  return (
    <div>
      <dt>
        <code>/{name}</code> <span class="muted">{input?.hint}</span>
      </dt>
      <dd>{description}</dd>
    </div>
  );
}

/** The server's listing is laid out for a terminal, so only its remarks are taken from it. */
export function Help({ text }: { text: string }) {
  const words = new Set(commands.value.map(({ name }) => `/${name}`));
  const isRemark = (line: string) =>
    /^\S.*[^:]$/.test(line) && !words.has(line.split(" ")[0] ?? "");
  return (
    <div class="help">
      <dl>
        {commands.value.map((command) => (
          <Command {...command} />
        ))}
      </dl>
      <div class="plain muted">{text.split("\n").filter(isRemark).join("\n")}</div>
    </div>
  );
}
