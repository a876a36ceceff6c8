import type { Option } from "../../src/chat/messages";
import { categoriesIn } from "../../src/chat/options";
import { host } from "../host";

function Toggle({ id, name, value: current, choices }: Option) {
  return (
    <div class="row" role="radiogroup" aria-label={name}>
      <span class="grow">{name}</span>
      {choices.map(({ value }) => (
        <label>
          <input
            type="radio"
            name={id}
            checked={value === current}
            onChange={() => host.postMessage({ type: "setOption", id, value })}
          />
          {value}
        </label>
      ))}
    </div>
  );
}

/** A row of toggles for each category of tools. */
export function Permissions({ options }: { options: Option[] }) {
  return (
    <div class="permissions">
      {categoriesIn(options).map((option) => (
        <Toggle key={option.id} {...option} />
      ))}
    </div>
  );
}
