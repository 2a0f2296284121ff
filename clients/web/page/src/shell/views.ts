import {
  AppWindow,
  Blocks,
  BookOpen,
  Brain,
  CalendarClock,
  ChartColumn,
  FileDiff,
  FlaskConical,
  History,
  Inbox,
  ListTree,
  type LucideIcon,
  MessageSquare,
  Network,
  Settings,
  SquareTerminal,
  Target,
} from "lucide-react";
import { type ComponentType, lazy } from "react";
import type { Session } from "../api/schema";
import { strings } from "../text/language";
import AgentsView from "../views/agents/AgentsView";
import BrowserView from "../views/browser/BrowserView";
import ChangesView from "../views/changes/ChangesView";
import InspectorView from "../views/inspector/InspectorView";
import MemoryView from "../views/memory/MemoryView";
import ReplayView from "../views/replay/ReplayView";
import ScenariosView from "../views/scenarios/ScenariosView";
import SettingsView from "../views/settings/SettingsView";
import SetupView from "../views/setup/SetupView";
import StatisticsView from "../views/statistics/StatisticsView";
import TranscriptView from "../views/transcript/TranscriptView";
import GoalsView from "../views/unattended/GoalsView";
import InboxView from "../views/unattended/InboxView";
import SchedulesView from "../views/unattended/SchedulesView";
import WikiView from "../views/wiki/WikiView";

export interface SessionProps {
  session: Session;
}

interface View<Props> {
  /** Its part of the address. */
  id: string;
  title: string;
  icon: LucideIcon;
  View: ComponentType<Props>;
}

// xterm.js is as large as all the rest.
const TerminalView = lazy(() => import("../views/terminal/TerminalView"));

export const SESSION_VIEWS: View<SessionProps>[] = [
  {
    id: "transcript",
    icon: MessageSquare,
    title: strings<string>("Transcript", "对话"),
    View: TranscriptView,
  },
  { id: "agents", icon: Network, title: strings<string>("Agents", "智能体"), View: AgentsView },
  { id: "changes", icon: FileDiff, title: strings<string>("Changes", "改动"), View: ChangesView },
  { id: "inspector", icon: ListTree, title: strings<string>("Inspector", "检查器"), View: InspectorView },
  { id: "terminal", icon: SquareTerminal, title: strings<string>("Terminal", "终端"), View: TerminalView },
  { id: "replay", icon: History, title: strings<string>("Replay", "回放"), View: ReplayView },
  { id: "browser", icon: AppWindow, title: strings<string>("Browser", "浏览器"), View: BrowserView },
];

export const INBOX = { id: "inbox", icon: Inbox, title: strings<string>("Inbox", "收件箱"), View: InboxView };

export const GLOBAL_VIEWS: View<object>[] = [
  INBOX,
  {
    id: "schedules",
    icon: CalendarClock,
    title: strings<string>("Schedules", "定时任务"),
    View: SchedulesView,
  },
  { id: "goals", icon: Target, title: strings<string>("Goals", "目标"), View: GoalsView },
  { id: "wiki", icon: BookOpen, title: "Wiki", View: WikiView },
  { id: "memory", icon: Brain, title: strings<string>("Memory", "记忆"), View: MemoryView },
  { id: "setup", icon: Blocks, title: strings<string>("Set-up", "扩展"), View: SetupView },
  { id: "scenarios", icon: FlaskConical, title: strings<string>("Scenarios", "场景"), View: ScenariosView },
  { id: "statistics", icon: ChartColumn, title: strings<string>("Statistics", "统计"), View: StatisticsView },
  { id: "settings", icon: Settings, title: strings<string>("Settings", "设置"), View: SettingsView },
];
