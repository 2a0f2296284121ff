import { Bell, BellOff, Hand, Keyboard, Moon, Plus, Search, Sun, SunMoon } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation, useRoute } from "wouter";
import { lineage, useQuestions, useSessions } from "../api/sessions";
import { useInboxCount } from "../api/unattended";
import { useCell } from "../cell";
import { language, setLanguage } from "../text/language";
import { ago } from "../text/units";
import { Badge, Button, IconButton, StateIcon } from "../ui";
import { titleOf, useFamilies } from "../views/sessions/families";
import { sessionPath } from "./address";
import { useNow } from "./clock";
import { PALETTE_KEY } from "./KeyList";
import { overlay } from "./keys";
import { canNotify, notifying, toggleNotifications } from "./notifications";
import { t } from "./strings";
import { setTheme, theme } from "./theme";
import { GLOBAL_VIEWS, INBOX } from "./views";

const SESSIONS_SHOWN = 40;
const ROW =
  "flex h-7.5 w-full shrink-0 items-center gap-2.5 rounded-md px-2 hover:bg-hover max-md:h-9 aria-[current=page]:bg-hover aria-[current=page]:font-medium";
const THEMES = { system: [SunMoon, "light"], light: [Sun, "dark"], dark: [Moon, "system"] } as const;

function Place({
  href,
  current,
  title,
  children,
}: {
  href: string;
  current?: boolean;
  title?: string;
  children: ReactNode;
}) {
  const [location] = useLocation();
  return (
    <Link
      href={href}
      title={title}
      aria-current={(current ?? location === href) ? "page" : undefined}
      onClick={() => overlay.set(undefined)}
      className={ROW}
    >
      {children}
    </Link>
  );
}

function Recent() {
  const families = useFamilies() ?? [];
  const open = lineage(useSessions(), useRoute("/sessions/:id/:view?")[1]?.id ?? "").at(-1);
  const now = useNow(30_000);
  const groups = Map.groupBy(families.slice(0, SESSIONS_SHOWN), ({ state }) =>
    state === "waiting" || state === "running" ? state : "rest",
  );
  return (
    <div className="min-h-0 flex-1 overflow-y-auto px-2 pb-2">
      {[...groups].map(([group, members]) => (
        <div key={group} role="group" aria-label={t.groups[group]} className="flex flex-col gap-px">
          <p aria-hidden className="mt-4 mb-1 px-2 text-xs font-medium text-muted">
            {t.groups[group]}
          </p>
          {members.map(({ head, state }) => (
            <Place
              key={head.id}
              href={sessionPath(head.id)}
              current={head.id === open?.id}
              title={head.title}
            >
              <span className="px-px">
                <StateIcon state={state} />
              </span>
              <span className="flex-1 truncate">{titleOf(head)}</span>
              {group === "rest" && (
                <span className="shrink-0 text-xs font-normal text-muted">
                  {ago(head.updated ?? "", now)}
                </span>
              )}
            </Place>
          ))}
        </div>
      ))}
      {families.length > SESSIONS_SHOWN && (
        <Place href="/" current={false}>
          <span className="pl-6.5 text-muted">{t.allSessions}</span>
        </Place>
      )}
    </div>
  );
}

function Preferences() {
  const [current, notifies] = [useCell(theme), useCell(notifying)];
  const [icon, next] = THEMES[current];
  const other = language === "en" ? "zh" : "en";
  return (
    <div className="flex items-center gap-0.5 border-t px-2 py-1.5">
      <IconButton icon={icon} label={t.theme[current]} onClick={() => setTheme(next)} />
      {canNotify && (
        <IconButton
          icon={notifies ? Bell : BellOff}
          label={t.notify}
          aria-pressed={notifies}
          onClick={() => void toggleNotifications()}
        />
      )}
      <IconButton
        icon={Keyboard}
        label={t.keys}
        onClick={() => overlay.set("keys")}
        className="max-md:hidden"
      />
      <Button small look="quiet" lang={other} onClick={() => setLanguage(other)} className="ml-auto">
        {t.otherLanguage}
      </Button>
    </div>
  );
}

export function Brand() {
  return (
    <Link
      href="/"
      onClick={() => overlay.set(undefined)}
      className="flex items-center gap-2 rounded-md p-1 text-base font-semibold tracking-tight"
    >
      <img src="/icon.svg" alt="" className="size-5.5" />
      stell
    </Link>
  );
}

function InboxPlace() {
  const count = useInboxCount();
  return (
    <Place href={`/${INBOX.id}`}>
      <INBOX.icon className="text-muted" />
      <span className="flex-1">{INBOX.title}</span>
      {count > 0 && <Badge tone="accent">{count}</Badge>}
    </Place>
  );
}

export function Sidebar() {
  const waiting = useQuestions()?.length ?? 0;
  return (
    <nav aria-label={t.navigation} className="flex h-full flex-col bg-panel">
      <div className="flex h-13 shrink-0 items-center px-2.5">
        <Brand />
      </div>
      <div className="flex flex-col gap-px px-2">
        <Place href="/">
          <Plus className="text-muted" />
          {t.newSession}
        </Place>
        <button type="button" onClick={() => overlay.set("palette")} className={ROW}>
          <Search className="text-muted" />
          {t.search}
          <kbd className="ml-auto font-sans text-xs text-muted max-md:hidden">{PALETTE_KEY}</kbd>
        </button>
        <Place href="/approvals">
          <Hand className="text-muted" />
          <span className="flex-1">{t.approvals}</span>
          {waiting > 0 && <Badge tone="warn">{waiting}</Badge>}
        </Place>
        <InboxPlace />
      </div>
      <Recent />
      <div className="flex flex-col gap-px border-t p-2">
        {GLOBAL_VIEWS.filter((view) => view !== INBOX).map(({ id, title, icon: Icon }) => (
          <Place key={id} href={`/${id}`}>
            <Icon className="text-muted" />
            {title}
          </Place>
        ))}
      </div>
      <Preferences />
    </nav>
  );
}
