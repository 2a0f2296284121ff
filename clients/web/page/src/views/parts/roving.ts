import type { KeyboardEvent } from "react";

/** Moves the focus among a list's `data-rove` elements with the arrow keys, so that Tab can pass the list by. */
export function rove(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !(event.target as HTMLElement).hasAttribute("data-rove")) return;
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>("[data-rove]")];
  items[items.indexOf(event.target as HTMLElement) + step]?.focus();
  event.preventDefault();
}
