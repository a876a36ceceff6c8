// What a session's commands use together, against their limits.
import { signal } from "@preact/signals";
import type { Resources, SessionState } from "../src/chat/messages";
import type { Meter } from "../src/server/protocol";
import { sizeOf } from "../src/ui/text";
import { IconButton } from "./controls";

/** Until the user chooses, the meters are shown while there is background work. */
const choice = signal<boolean | undefined>(undefined);

function isShown({ tasks }: SessionState): boolean {
  return choice.value ?? tasks.length > 0;
}

interface ResourceProps extends Meter {
  name: string;
  setting: string;
  format: (amount: number) => string;
}

function Resource({ name, setting, format, used, limit }: ResourceProps) {
  return (
    <li title={`Of all commands together. The setting ${setting} changes the limit.`}>
      <span>{name}</span>
      {limit > 0 ? <progress aria-label={name} value={used} max={limit} /> : <span />}
      <span>{limit > 0 ? `${format(used)} of ${format(limit)}` : `${format(used)}, no limit`}</span>
    </li>
  );
}

function Meters({ memory, processes, disk, cpu }: Resources) {
  const count = (amount: number) => amount.toLocaleString("en");
  const percent = (amount: number) => `${amount}%`;
  return (
    <ul class="resources" aria-label="Limits of commands">
      {cpu && <Resource name="CPU" setting="sandbox.cpus" format={percent} {...cpu} />}
      <Resource name="Memory" setting="sandbox.memory_mb" format={sizeOf} {...memory} />
      <Resource name="Processes" setting="sandbox.processes" format={count} {...processes} />
      <Resource name="Disk" setting="sandbox.disk_mb" format={sizeOf} {...disk} />
    </ul>
  );
}

export function ResourceMeters({ session }: { session: SessionState }) {
  return session.resources && isShown(session) ? <Meters {...session.resources} /> : null;
}

export function ResourceToggle({ session }: { session: SessionState }) {
  if (!session.resources) return null;
  const expanded = isShown(session);
  const toggle = () => (choice.value = !expanded);
  return <IconButton icon="pulse" label="Limits and Use" expanded={expanded} onClick={toggle} />;
}
