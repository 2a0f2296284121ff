import { navigate } from "wouter/use-browser-location";
import type { Question, Session } from "../api/schema";
import { questions, sessions } from "../api/sessions";
import { Cell } from "../cell";
import { toast } from "../ui";
import { headingOf, nameOf } from "../views/approvals/wording";
import { titleOf } from "../views/sessions/families";
import { sessionPath } from "./address";
import { t } from "./strings";

const KEY = "stell.notify";

/** Browsers on some phones have none. */
export const canNotify = "Notification" in window;
export const notifying = new Cell(
  canNotify && localStorage.getItem(KEY) === "on" && Notification.permission === "granted",
);

export async function toggleNotifications(): Promise<void> {
  const on = !notifying.get();
  if (on && (await Notification.requestPermission()) !== "granted") return toast(new Error(t.notifyRefused));
  localStorage.setItem(KEY, on ? "on" : "off");
  notifying.set(on);
  toast(on ? t.notifyOn : t.notifyOff);
}

function notify(session: string, title: string, body: string): void {
  if (!notifying.get() || document.hasFocus()) return;
  // One for each tree: a later one takes the place of the earlier, also across tabs.
  const shown = new Notification(title, { body, tag: session, icon: "/icon.svg" });
  shown.onclick = () => {
    window.focus();
    navigate(sessionPath(session));
    shown.close();
  };
}

/** Tells a user who is looking elsewhere when an agent asks, and when a top session's turn ends. */
export function watchForNews(): void {
  let asked: readonly Question[] | undefined;
  questions.subscribe(() => {
    const known = asked && new Set(asked.map(nameOf));
    asked = questions.get();
    for (const question of asked ?? []) {
      if (known && !known.has(nameOf(question))) notify(question.top, headingOf(question), question.title);
    }
  });
  let listed: ReadonlyMap<string, Session> | undefined;
  sessions.subscribe(() => {
    const before = listed;
    listed = sessions.get();
    for (const session of before && listed ? listed.values() : []) {
      const { id, parent, state, turn_seq } = session;
      const was = before?.get(id);
      const isNews = !parent && (was?.state !== state || was.turn_seq !== turn_seq);
      if (isNews && (state === "completed" || state === "failed"))
        notify(id, t.ended[state], titleOf(session));
    }
  });
}
