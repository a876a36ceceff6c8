// What the cards of Galley's questions and of the model's have in common.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "./controls";

/** Longer than the pause in a double click, and shorter than it takes to read a card. */
const READING_MS = 600;

/** False at first, so that a click or key meant for the last card cannot answer a new one. */
export function useTakesAnswers(): boolean {
  const [takesAnswers, setTakesAnswers] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setTakesAnswers(true), READING_MS);
    return () => clearTimeout(timer);
  }, []);
  return takesAnswers;
}

/** A key that is held down would answer one card after another. */
export function isPlainKey(event: KeyboardEvent): boolean {
  return !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.repeat);
}

/** Scrolls by itself so that the answers stay in view, and says so while any of it lies below. */
export function Details({ children }: { children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  const [hasMore, setHasMore] = useState(false);
  const [canScroll, setCanScroll] = useState(false);

  function measure() {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = ref.current ?? {};
    setCanScroll(scrollHeight > clientHeight + 1);
    setHasMore(scrollHeight - scrollTop > clientHeight + 1);
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  const pageDown = () => ref.current?.scrollBy(0, 0.8 * ref.current.clientHeight);

  return (
    <>
      <div class="details" id="question-details" ref={ref} tabIndex={0} onScroll={measure}>
        {children}
      </div>
      {canScroll && (
        <button class="flat more" disabled={!hasMore} onClick={pageDown}>
          <Icon name={hasMore ? "warning" : "check"} />
          {hasMore ? "It goes on below. Show more" : "That is all of it"}
        </button>
      )}
    </>
  );
}
