import { useEffect, useLayoutEffect, useRef, useState } from "react";

/** How many entries are drawn at first, and how many more each time the top comes near. */
const STEP = 60;
const NEAR_END_PIXELS = 40;
const NEAR_TOP_PIXELS = 400;

/** Draws only the end of a long list, and stays at its end until the user scrolls away. */
export function useTail(length: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  /** The first entry that is drawn. Unset while the end is followed. */
  const [held, hold] = useState<number>();
  const follows = useRef(true);
  const lastTop = useRef(0);
  const fromEnd = useRef<number>(undefined);
  const first = Math.max(0, Math.min(held ?? Infinity, length - STEP));

  const follow = () => {
    follows.current = true;
    hold(undefined);
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  const leave = () => {
    follows.current = false;
    hold(first);
  };
  const showEarlier = () => {
    if (!scroller.current || first === 0) return;
    follows.current = false;
    fromEnd.current = scroller.current.scrollHeight - scroller.current.scrollTop;
    hold(Math.max(0, first - STEP));
  };
  const onScroll = () => {
    if (!scroller.current) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const [wentUp, atEnd] = [
      scrollTop < lastTop.current,
      scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS,
    ];
    lastTop.current = scrollTop;
    if (atEnd && !wentUp && !follows.current) follow();
    else if (wentUp && scrollTop < NEAR_TOP_PIXELS && first > 0) showEarlier();
    else if (wentUp && !atEnd && follows.current) leave();
  };

  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && fromEnd.current !== undefined) box.scrollTop = box.scrollHeight - fromEnd.current;
    fromEnd.current = undefined;
  }, [first]);

  useEffect(() => {
    const [box, inner] = [scroller.current, content.current];
    if (!box || !inner) return;
    const observer = new ResizeObserver(() => {
      if (!follows.current) return;
      box.scrollTop = box.scrollHeight;
      lastTop.current = box.scrollTop;
    });
    observer.observe(box);
    observer.observe(inner);
    return () => observer.disconnect();
  }, []);

  return { scroller, content, first, isAway: held !== undefined, follow, leave, showEarlier, onScroll };
}
