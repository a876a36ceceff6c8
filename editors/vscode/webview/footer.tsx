import type { SessionState, Usage } from "../src/chat/messages";
import type { SessionMeta } from "../src/server/protocol";
import { shortCount } from "../src/ui/text";
import { Icon } from "./controls";
import { run } from "./host";
import { ResourceToggle } from "./resources";

function Badge({ workspace, isScratch }: { workspace: SessionMeta; isScratch: boolean }) {
  const { roots, sandboxed, draft } = workspace;
  const folders = roots.map((root) => root.slice(root.lastIndexOf("/") + 1)).join(", ");
  const title = [
    `The agent works in ${roots.join(", ")}`,
    sandboxed ? "Commands run in a sandbox" : "No sandbox: commands can reach your real files",
    `The draft's back end is ${draft}`,
    "Click to switch between the workspace and a scratch folder",
  ];
  return (
    <button class="flat place" title={title.join("\n")} onClick={() => run("pickPlace")}>
      <Icon name={isScratch ? "beaker" : "root-folder"} />
      <span class="clipped">{isScratch ? "Scratch folder" : folders}</span>
      <Icon name={sandboxed ? "shield" : "warning"} />
      <span>{`${sandboxed ? "sandbox" : "no sandbox"} · ${draft}`}</span>
    </button>
  );
}

function ContextUsage({ used, size, input, cached, output }: Usage) {
  const of = size > 0 ? ` of ${shortCount(size)}` : "";
  const title =
    `The context holds ${shortCount(used)}${of} tokens. This session has used ` +
    `${shortCount(input)} in (${shortCount(cached)} cached) and ${shortCount(output)} out.`;
  return (
    <span class="fill" title={title}>
      {size > 0 && <progress aria-label="Context used" value={used} max={size} />}
      {size > 0 ? `${Math.round((100 * used) / size)}%` : `${shortCount(used)} tokens`}
    </span>
  );
}

function Cost({ cost, costIsPartial }: Usage) {
  if (cost === undefined) return null;
  const title = costIsPartial
    ? "This session has cost more than this, since some of its requests have no known price."
    : "What this session has cost, in US dollars.";
  const amount = cost.toFixed(cost > 0 && cost < 0.01 ? 4 : 2);
  return <span class="cost" title={title}>{`$${amount}${costIsPartial ? "+" : ""}`}</span>;
}

export function Footer({ session }: { session?: SessionState }) {
  return (
    <div class="footer">
      {session?.workspace && <Badge workspace={session.workspace} isScratch={session.isScratch} />}
      {session && <ResourceToggle session={session} />}
      {session?.usage && <ContextUsage {...session.usage} />}
      {session?.usage && <Cost {...session.usage} />}
    </div>
  );
}
