import { WifiOff } from "lucide-react";
import { useEffect } from "react";
import { Route, Switch, useLocation, useRoute } from "wouter";
import { isOverTls, type Problem } from "../api/client";
import { outage, useQuestions, useSession } from "../api/sessions";
import { useUnattendedNews } from "../api/unattended";
import { useCell } from "../cell";
import { explain } from "../ui/States";
import { Toasts } from "../ui/Toasts";
import Approvals from "../views/approvals/Approvals";
import { useClient } from "../views/parts/Project";
import { Home } from "../views/sessions/Home";
import { SessionDialogs } from "../views/sessions/SessionMenu";
import { KeyList } from "./KeyList";
import { overlay, useShortcuts } from "./keys";
import { Palette } from "./Palette";
import { Drawer, PhoneBar } from "./PhoneBar";
import { Missing, SessionFrame } from "./SessionFrame";
import { Sidebar } from "./Sidebar";
import { Slot } from "./Slot";
import { t } from "./strings";
import { GLOBAL_VIEWS } from "./views";

const PAGES = [
  { id: "", title: "", View: Home },
  { id: "approvals", title: t.approvals, View: Approvals },
  ...GLOBAL_VIEWS,
];
const OVERLAYS = { palette: Palette, keys: KeyList, drawer: Drawer };

/** What is over the page or around it. It is apart, so that its changes do not redraw the view. */
function Surroundings() {
  useShortcuts();
  const waiting = useQuestions()?.length ?? 0;
  const [location] = useLocation();
  useUnattendedNews(location.startsWith("/sessions/"));
  const session = useSession(useRoute("/sessions/:id/:view?")[1]?.id);
  const name = session?.title ?? PAGES.find(({ id }) => location === `/${id}`)?.title;
  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${name ? `${name} · ` : ""}stell`;
  }, [waiting, name]);
  const open = useCell(overlay);
  const Overlay = open && OVERLAYS[open];
  return (
    <>
      {Overlay && <Overlay onClose={() => overlay.set(undefined)} />}
      <SessionDialogs />
      <Toasts />
    </>
  );
}

function Outage() {
  const error = useCell(outage);
  const isRemote = useClient()?.remote ?? isOverTls;
  if (!error) return null;
  const { status, code }: Partial<Problem> = error;
  return (
    <p role="alert" className="flex shrink-0 gap-2 bg-bad-soft px-4 py-2 text-bad wrap-anywhere">
      <WifiOff className="mt-0.5" />
      <span className="flex-1 whitespace-pre-line">
        {status === 401 && !isRemote ? t.signedOut : code === "aborted" ? t.stopped : explain(error)}
      </span>
      {code === "aborted" && !isRemote && (
        <button type="button" onClick={() => location.reload()} className="shrink-0 font-medium underline">
          {t.start}
        </button>
      )}
    </p>
  );
}

export function App() {
  return (
    <div className="flex h-dvh overflow-clip">
      <a href="#content" className="card fixed -top-20 left-2 z-50 px-3 py-2 focus:top-2">
        {t.skip}
      </a>
      <div className="w-64 shrink-0 border-r max-md:hidden">
        <Sidebar />
      </div>
      <main id="content" tabIndex={-1} className="flex min-w-0 flex-1 flex-col outline-none">
        <Outage />
        <Switch>
          <Route path="/sessions/:id/:view?">{({ id, view }) => <SessionFrame id={id} view={view} />}</Route>
          {PAGES.map(({ id, View }) => (
            <Route key={id} path={`/${id}`}>
              <PhoneBar />
              <Slot key={id}>
                <View />
              </Slot>
            </Route>
          ))}
          <Route>
            <PhoneBar />
            <Missing title={t.noPage} />
          </Route>
        </Switch>
      </main>
      <Surroundings />
    </div>
  );
}
