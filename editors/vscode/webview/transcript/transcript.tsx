import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Item, SessionState } from "../../src/chat/messages";
import { countOf } from "../../src/ui/text";
import { IconButton } from "../controls";
import { items } from "../store";
import { Welcome } from "../welcome";
import { Entry } from "./entry";
import { Working } from "./working";

/** Only the latest entries are drawn until the user asks for more, so long chats stay fast. */
const PAGE = 100;
const NEAR_END_PX = 24;

function MemoizedEntry(props: { item: Item; isLatest: boolean }) {
  return useMemo(() => <Entry {...props} />, [props.item, props.isLatest]);
}

/** Notices and commands that only list something leave a turn as it was. */
function isPartOfTurn(item: Item): boolean {
  if (item.kind === "user") return item.turn !== undefined;
  if (item.kind === "error") return item.canRetry || item.needsSetUp || item.logIn !== undefined;
  return item.kind === "reply" || item.kind === "unfinished";
}

/** Keeps the view scrolled to the end as it grows, unless the user has scrolled away. */
function useFollowing(onChange: (isFollowing: boolean) => void) {
  const ref = useRef<HTMLDivElement>(null);
  const last = useRef({ isFollowing: true, top: 0 });
  const toEnd = () => ref.current?.scrollTo({ top: ref.current.scrollHeight });

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      if (last.current.isFollowing) toEnd();
    });
    for (const element of [ref.current, ref.current?.firstElementChild]) {
      if (element) observer.observe(element);
    }
    return () => observer.disconnect();
  }, []);

  function onScroll(event: Event) {
    const { scrollTop: top, scrollHeight, clientHeight } = event.currentTarget as Element;
    const isAtEnd = scrollHeight - top - clientHeight < NEAR_END_PX;
    const isFollowing = isAtEnd || (last.current.isFollowing && top >= last.current.top);
    if (isFollowing !== last.current.isFollowing) onChange(isFollowing);
    last.current = { isFollowing, top };
  }

  return { ref, onScroll, toEnd };
}

export function Transcript({ session }: { session: SessionState }) {
  const all = items.value;
  const latest = Math.max(all.length - PAGE, 0);
  /** While the user is scrolled up, the first drawn entry is pinned so that the text stays put. */
  const [pinned, pin] = useState<number>();
  const first = Math.min(pinned ?? latest, latest);
  const { toEnd, ...scroller } = useFollowing((isFollowing) =>
    pin(isFollowing ? undefined : first),
  );

  const lastOfTurn = all.findLastIndex(isPartOfTurn);
  const lastSent = all.findLastIndex(({ kind }) => kind === "user");
  useLayoutEffect(toEnd, [lastSent]);

  function showEarlier() {
    // Scroll anchoring keeps the visible text in place, but is off at the very top.
    scroller.ref.current?.scrollBy(0, 1);
    pin(Math.max(first - PAGE, 0));
  }

  return (
    <div class={session.isBusy ? "conversation busy" : "conversation"}>
      <div class="scroller" {...scroller}>
        <div class="transcript" role="log" aria-live="off" aria-label="Conversation" tabIndex={0}>
          {all.length === 0 && <Welcome session={session} />}
          {first > 0 && (
            <button class="link earlier" onClick={showEarlier}>
              Show more of {countOf(first, "earlier message")}
            </button>
          )}
          {all.slice(first).map((item, at) => (
            <MemoizedEntry key={first + at} item={item} isLatest={first + at === lastOfTurn} />
          ))}
          {session.activity && !session.question && <Working {...session.activity} />}
        </div>
      </div>
      {pinned !== undefined && (
        <IconButton icon="arrow-down" label="Go to the end" onClick={toEnd} />
      )}
    </div>
  );
}
