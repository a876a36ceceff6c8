import { useEffect, useState } from "preact/hooks";
import type { Activity } from "../../src/chat/messages";
import { durationOf } from "../../src/ui/text";
import { Button, Icon } from "../controls";
import { host } from "../host";
import { updatedAt } from "../store";

const SILENCE_MS = 15_000;

/** How old the state is. It has the caller drawn again each second. */
function useAge(): number {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now() - updatedAt.value;
}

export function Working({ elapsedMs, waiting, canRetry }: Activity) {
  const age = useAge();
  const isSilent = waiting !== undefined && waiting.silentMs + age >= SILENCE_MS;
  return (
    <div class="row notice working muted">
      <Icon name="loading" />
      <div class="grow">
        Working… {elapsedMs + age >= 1000 && durationOf(elapsedMs + age)}
        {isSilent && <div class="plain">{waiting.text}</div>}
        {isSilent && canRetry && (
          <Button onClick={() => host.postMessage({ type: "retry" })}>Retry</Button>
        )}
      </div>
    </div>
  );
}
