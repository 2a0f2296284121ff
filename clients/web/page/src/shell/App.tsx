import { Suspense, useEffect, useMemo } from "react";
import { Link, Route, Switch } from "wouter";
import { useSession, useSessions } from "../api/sessions";
import { TreeContext, TreeStore, useTree } from "../api/tree";
import { Loading } from "../ui";
import { Toasts } from "../ui/Toasts";
import { sessionPath } from "./address";
import { GLOBAL_VIEWS, SESSION_VIEWS, type SessionProps } from "./views";

function SessionViews({ session, view }: SessionProps & { view: string }) {
  const View = SESSION_VIEWS.find(({ id }) => id === view)?.View;
  return (
    <>
      <nav className="flex h-22 shrink-0 items-end gap-4 border-b px-4 pb-2">
        {SESSION_VIEWS.map(({ id, title }) => (
          <Link key={id} href={sessionPath(session.id, id)}>
            {title}
          </Link>
        ))}
      </nav>
      {useTree().ready && View ? <View session={session} /> : <Loading />}
    </>
  );
}

function SessionFrame({ id, view = "transcript" }: { id: string; view?: string }) {
  const store = useMemo(() => new TreeStore(id), [id]);
  useEffect(() => store.follow(), [store]);
  const session = useSession(id);
  return (
    <TreeContext value={store}>
      {session && <SessionViews key={id} session={session} view={view} />}
    </TreeContext>
  );
}

export function App() {
  const sessions = [...(useSessions()?.values() ?? [])].filter((session) => !session.parent);
  return (
    <div className="flex h-dvh">
      <nav className="flex w-64 shrink-0 flex-col gap-2 border-r bg-panel p-3 max-md:hidden">
        {sessions.map(({ id, title }) => (
          <Link key={id} href={sessionPath(id)} className="truncate">
            {title}
          </Link>
        ))}
        {GLOBAL_VIEWS.map(({ id, title }) => (
          <Link key={id} href={`/${id}`}>
            {title}
          </Link>
        ))}
      </nav>
      <main className="flex min-w-0 flex-1 flex-col">
        <Suspense fallback={<Loading />}>
          <Switch>
            <Route path="/sessions/:id/:view?">
              {({ id, view }) => <SessionFrame id={id} view={view} />}
            </Route>
            {GLOBAL_VIEWS.map(({ id, View }) => (
              <Route key={id} path={`/${id}`}>
                <View />
              </Route>
            ))}
          </Switch>
        </Suspense>
      </main>
      <Toasts />
    </div>
  );
}
