import { useEffect, useEffectEvent } from "react";
import { navigate } from "wouter/use-browser-location";
import { Cell } from "../cell";
import { useFamilies } from "../views/sessions/families";
import { sessionPath } from "./address";
import { SESSION_VIEWS } from "./views";

/** What covers the page. */
export const overlay = new Cell<"palette" | "keys" | "drawer" | undefined>(undefined);

function focus(selector: string): boolean {
  const element = document.querySelector<HTMLElement>(selector);
  element?.focus();
  return element !== null;
}

export function useShortcuts(): void {
  const families = useFamilies() ?? [];
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, ctrlKey, metaKey, altKey } = event;
    const target = event.target as Element;
    // A terminal needs every key, and a dialog has its own.
    if (event.defaultPrevented || target.closest(".xterm") || document.querySelector("dialog[open]")) return;
    const open = /^\/sessions\/([^/]+)/.exec(location.pathname)?.[1];
    const view = /^[1-9]$/.test(key) ? SESSION_VIEWS[Number(key) - 1] : undefined;
    const step = (by: number) => {
      const next = families[families.findIndex(({ head }) => head.id === open) + by];
      if (next) navigate(sessionPath(next.head.id));
    };
    if (key === "k" && (ctrlKey || metaKey)) overlay.set("palette");
    else if (ctrlKey || metaKey || altKey || target.closest("input, textarea, select")) return;
    else if (key === "?") overlay.set("keys");
    else if (key === "n") navigate("/");
    else if (key === "/") return focus("[data-composer]") ? event.preventDefault() : undefined;
    else if (key === "a") return focus("[data-question]") ? undefined : navigate("/approvals");
    else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
    else if (open && view) navigate(sessionPath(open, view.id));
    else return;
    event.preventDefault();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
