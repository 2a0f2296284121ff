import {
  AppWindow,
  BookOpen,
  Brain,
  Eye,
  FilePen,
  FilePlus,
  FileText,
  FolderOpen,
  GitBranch,
  Globe,
  ListChecks,
  LoaderCircle,
  type LucideIcon,
  MessageCircleQuestion,
  Plug,
  Search,
  Terminal,
  Wrench,
} from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { useSession } from "../../api/sessions";
import { useLive } from "../../api/tree";
import { sessionPath } from "../../shell/address";
import { printed } from "../../text/clean";
import { duration } from "../../text/units";
import { Badge, Code, languageOf, Markdown } from "../../ui";
import { Disclosure } from "./Disclosure";
import { EditPreview } from "./EditPreview";
import { editOf, type Line } from "./edits";
import { argumentsOf, type Call } from "./entries";
import { Pictures } from "./Pictures";
import { t } from "./strings";

/** By the start of a tool's name. */
const ICONS: [string, LucideIcon][] = [
  ["read_", FileText],
  ["write_", FilePlus],
  ["create_", FilePlus],
  ["render_", Eye],
  ["edit_", FilePen],
  ["apply_", FilePen],
  ["list_dir", FolderOpen],
  ["glob", Search],
  ["grep", Search],
  ["run_", Terminal],
  ["bg_", Terminal],
  ["git_", GitBranch],
  ["web_", Globe],
  ["http_", Globe],
  ["browser_", AppWindow],
  ["wiki_", BookOpen],
  ["mcp__", Plug],
  ["ask_", MessageCircleQuestion],
  ["remember", Brain],
  ["exit_plan", ListChecks],
];
const IN_WORDS = ["ask_user", "remember", "exit_plan_mode"];
/** Their pictures show without a click. */
const LOOKING = ["browser_screenshot", "render_page"];
const LABELS = new Map(Object.entries(t.tools));
const LIVE_LINES = 10;

const exitStatus = ({ tool, output }: Call) =>
  tool === "run_shell" ? /^\[exit status ([1-9]\d*)/m.exec(output)?.[1] : undefined;

function Marks({ call, edit }: { call: Call; edit?: Line[] }) {
  const status = exitStatus(call);
  const total = (sign: string) => edit?.filter((line) => line.sign === sign).length ?? 0;
  if (call.progress === "asking") return <Badge tone="warn">{t.asking}</Badge>;
  if (call.progress === "running")
    return <LoaderCircle role="img" aria-label={t.running} className="size-3.5 animate-spin text-accent" />;
  if (status) return <Badge tone="bad">{t.exit(status)}</Badge>;
  if (call.failure)
    return (
      <Badge tone={call.failure === "interrupted" ? "neutral" : "bad"}>{t.failures[call.failure]}</Badge>
    );
  if (!edit) return call.ms >= 100 && !IN_WORDS.includes(call.tool) && duration(call.ms);
  return (
    <>
      {total("+") > 0 && <span className="text-good">+{total("+")}</span>}
      {total("-") > 0 && <span className="text-bad">−{total("-")}</span>}
    </>
  );
}

function LiveOutput({ call }: { call: Call }) {
  const output = useLive(call.session).outputs.get(call.id);
  return (
    output && (
      <div className="mt-1 mb-2 md:ml-5.5">
        <Code wrap text={printed(output).trimEnd().split("\n").slice(-LIVE_LINES).join("\n")} />
      </div>
    )
  );
}

function Watch({ session }: { session: string }) {
  const isAtWork = ["running", "waiting"].includes(useSession(session)?.state ?? "");
  return (
    isAtWork && (
      <Link
        href={sessionPath(session, "browser")}
        className="mb-1 ml-5.5 block w-fit py-1 text-xs font-medium text-accent"
      >
        {t.watch}
      </Link>
    )
  );
}

function Request({ call, edit }: { call: Call; edit?: Line[] }) {
  const given = argumentsOf(call.arguments);
  const { command, plan, path } = given;
  if (edit)
    return <EditPreview lines={edit} language={typeof path === "string" ? languageOf(path) : undefined} />;
  if (call.tool === "exit_plan_mode" && typeof plan === "string")
    return <Markdown text={plan} className="card px-4 py-3" />;
  if (call.tool === "run_shell" && typeof command === "string")
    return <Code wrap text={command} language="bash" className="max-h-60" />;
  const values = Object.values(given);
  if (values.length === 1 && values[0] === call.summary) return null;
  const text = values.length ? JSON.stringify(given, null, 2) : call.arguments;
  return text && text !== "{}" && <Code wrap text={text} language="json" className="max-h-60" />;
}

export function CallRow({ call, live }: { call: Call; live: boolean }) {
  const { tool, progress, output } = call;
  const edit = useMemo(() => editOf(tool, call.arguments), [tool, call.arguments]);
  const isSettled = progress === "done" || progress === "failed";
  const isLook = LOOKING.includes(tool);
  return (
    <>
      <Disclosure
        icon={ICONS.find(([start]) => tool.startsWith(start))?.[1] ?? Wrench}
        label={LABELS.get(tool) ?? tool.replace(/^git_/, "git ").replace(/^mcp__(.+?)__/, "$1: ")}
        detail={(tool === "exit_plan_mode" ? call.summary.replace(/^#+ /, "") : call.summary) || " "}
        code={!IN_WORDS.includes(tool)}
        marks={<Marks call={call} edit={edit} />}
        open={
          isSettled &&
          (tool === "exit_plan_mode" ||
            (progress === "done" && (tool === "edit_file" || tool === "apply_patch")))
        }
      >
        {() => (
          <>
            <Request call={call} edit={edit} />
            {output && !(edit && progress === "done") && (
              <Code wrap text={printed(output).trimEnd()} className="max-h-80" />
            )}
            {!isLook && <Pictures images={call.images} />}
            <Link
              href={sessionPath(call.session, "inspector", { seq: call.seq })}
              className="self-end py-0.5 text-xs text-muted hover:text-accent"
            >
              {t.inspect}
            </Link>
          </>
        )}
      </Disclosure>
      {isLook && (
        <div className="mt-1 mb-2 empty:hidden md:ml-5.5">
          <Pictures large images={call.images} alt={t.screenshot} />
        </div>
      )}
      {live && tool === "browser_open" && progress === "done" && <Watch session={call.session} />}
      {live && progress === "running" && <LiveOutput call={call} />}
      {call.answer && (
        <p className="my-2 ml-auto w-fit max-w-[85%] rounded-2xl bg-hover px-3.5 py-2 text-base whitespace-pre-wrap wrap-anywhere">
          {call.answer}
        </p>
      )}
      {call.token && (
        <p className={`mb-1 text-xs text-muted wrap-anywhere ${call.answer ? "text-right" : "ml-5.5"}`}>
          {t.answeredWith(call.token)}
        </p>
      )}
    </>
  );
}
