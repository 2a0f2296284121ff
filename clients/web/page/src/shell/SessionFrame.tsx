import { ChevronRight, SearchX } from "lucide-react";
import { useEffect, useMemo, useSyncExternalStore } from "react";
import { Link, Redirect } from "wouter";
import type { Session } from "../api/schema";
import { lineage, sessions, useSession, useSessions } from "../api/sessions";
import { TreeContext, TreeStore } from "../api/tree";
import { useCell } from "../cell";
import { Empty, ErrorNote, Loading, Note, StateBadge } from "../ui";
import { familiesOf, titleOf } from "../views/sessions/families";
import { factsOf } from "../views/sessions/SessionList";
import { SessionMenu } from "../views/sessions/SessionMenu";
import { sessionPath } from "./address";
import { DrawerButton, PhoneBar, Waiting } from "./PhoneBar";
import { Slot } from "./Slot";
import { t } from "./strings";
import { SESSION_VIEWS } from "./views";

function Header({ session, view }: { session: Session; view: string }) {
  const all = useSessions();
  const family = useMemo(() => all && familiesOf(all, ({ id }) => id === session.id)[0], [all, session.id]);
  const parent = lineage(all, session.id)[1];
  return (
    <header className="shrink-0 border-b">
      <div className="flex h-12 items-center gap-2 px-2 md:mt-0.5 md:pr-3 md:pl-5">
        <DrawerButton />
        {parent && (
          <Link
            href={sessionPath(parent.id)}
            className="flex max-w-1/4 shrink-0 items-center gap-1.5 py-1 text-muted hover:text-ink"
          >
            <span className="truncate">{parent.name || titleOf(parent)}</span>
            <ChevronRight className="size-3.5" />
          </Link>
        )}
        <h1 className="truncate text-base font-semibold">{titleOf(session)}</h1>
        <span className="flex max-sm:hidden">
          <StateBadge state={family?.state ?? session.state} />
        </span>
        <span
          title={session.workspace}
          className="min-w-0 flex-1 truncate text-right text-xs text-muted tabular-nums *:max-lg:hidden"
        >
          <span>{family && factsOf(family)}</span>
        </span>
        <Waiting />
        <SessionMenu session={session} />
      </div>
      <nav aria-label={t.views} className="-mb-px flex overflow-x-auto px-1 md:gap-1 md:px-3">
        {SESSION_VIEWS.map(({ id, title, icon: Icon }) => (
          <Link
            key={id}
            href={sessionPath(session.id, id)}
            aria-current={id === view ? "page" : undefined}
            className="flex h-9 shrink-0 items-center justify-center gap-1.5 border-b-2 border-transparent px-2 font-medium text-muted hover:text-ink aria-[current=page]:border-accent aria-[current=page]:text-ink max-sm:grow"
          >
            <Icon className="size-3.5" />
            <span className={id === view ? "" : "max-sm:sr-only"}>{title}</span>
          </Link>
        ))}
      </nav>
    </header>
  );
}

function Troubles({ store }: { store: TreeStore }) {
  const { notices, problem: ended } = useCell(store.tree);
  // A stopped supervisor is announced above every view.
  const problem = ended?.code === "aborted" ? undefined : ended;
  if (notices.length === 0 && !problem) return null;
  return (
    <div className="flex flex-col gap-2 px-4 pt-3">
      {notices.map((notice) => (
        <Note key={notice}>{notice}</Note>
      ))}
      {problem && <ErrorNote error={problem} />}
    </div>
  );
}

function Open({ session, view, store }: { session: Session; view: string; store: TreeStore }) {
  const ready = useSyncExternalStore(store.tree.subscribe, () => store.tree.get().ready);
  const View = SESSION_VIEWS.find(({ id }) => id === view)?.View;
  if (!View) return <Redirect replace to={sessionPath(session.id)} />;
  return (
    <TreeContext value={store}>
      <Header session={session} view={view} />
      <Troubles store={store} />
      <Slot key={view}>{ready ? <View session={session} /> : <Loading />}</Slot>
    </TreeContext>
  );
}

export function Missing({ title, about }: { title: string; about?: string }) {
  return (
    <>
      <h1 className="sr-only">{title}</h1>
      <Empty
        icon={SearchX}
        title={title}
        action={
          <Link href="/" className="link">
            {t.allSessions}
          </Link>
        }
      >
        {about}
      </Empty>
    </>
  );
}

/** The id may be only the start of one, as on the command line. */
function Unknown({ id, view }: { id: string; view: string }) {
  const all = useCell(sessions);
  const [only, other] = [...(all?.keys() ?? [])].filter((known) => known.startsWith(id));
  if (only && !other) return <Redirect replace to={sessionPath(only, view) + location.search} />;
  return (
    <>
      <PhoneBar />
      {all ? <Missing title={t.noSession} about={t.noSessionAbout} /> : <Loading />}
    </>
  );
}

export function SessionFrame({ id, view = "transcript" }: { id: string; view?: string }) {
  const session = useSession(id);
  const store = useMemo(() => new TreeStore(id), [id]);
  // The log is read while the list of sessions is still on its way.
  const mayExist = useSyncExternalStore(sessions.subscribe, () => sessions.get()?.has(id) ?? true);
  useEffect(() => (mayExist ? store.follow() : undefined), [store, mayExist]);
  return session ? (
    <Open key={id} store={store} session={session} view={view} />
  ) : (
    <Unknown id={id} view={view} />
  );
}
