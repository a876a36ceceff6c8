import type { Option } from "../../src/chat/messages";
import { guestOptionsIn } from "../../src/chat/options";
import { Icon } from "../controls";
import { host, run } from "../host";

function GuestOption({ id, name, value, choices }: Option) {
  const shown = choices.find((choice) => choice.value === value)?.name ?? value;
  return (
    <button
      class="flat"
      title={`${name}: ${shown}`}
      onClick={() => host.postMessage({ type: "pickValue", id })}
    >
      <span class="clipped">
        <span class="muted">{name}</span> {shown}
      </span>
      <Icon name="chevron-down" />
    </button>
  );
}

/** A guest's own options get a row of their own, since its modes are not Galley's. */
export function GuestOptions({ options }: { options: Option[] }) {
  const model = options.find(({ id }) => id === "model");
  if (!model?.value.startsWith("agent:")) return null;
  const own = guestOptionsIn(options);
  return (
    <div class="toolbar guest-options" role="group" aria-label="The agent's own options">
      {own.map((option) => (
        <GuestOption key={option.id} {...option} />
      ))}
      {own.length === 0 && (
        <button class="flat" onClick={() => run("pickGuestOption")}>
          Its Options…
        </button>
      )}
    </div>
  );
}
