import {
  Blocks,
  Brain,
  ChartColumn,
  FileDiff,
  FlaskConical,
  History,
  ListTree,
  type LucideIcon,
  MessageSquare,
  Network,
  Settings,
  SquareTerminal,
} from "lucide-react";
import { type ComponentType, lazy } from "react";
import type { Session } from "../api/schema";
import { strings } from "../text/language";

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

// A view is the default export of its module, which is loaded when it is first shown.
const modules = import.meta.glob("../views/*/*View.tsx");

function view<Props>(id: string, icon: LucideIcon, en: string, zh: string): View<Props>[] {
  const load = Object.entries(modules).find(([path]) => path.startsWith(`../views/${id}/`))?.[1];
  if (!load) return [];
  return [
    {
      id,
      icon,
      title: strings(en, zh),
      View: lazy(load as () => Promise<{ default: ComponentType<Props> }>),
    },
  ];
}

export const SESSION_VIEWS: View<SessionProps>[] = [
  ...view<SessionProps>("transcript", MessageSquare, "Transcript", "对话"),
  ...view<SessionProps>("agents", Network, "Agents", "智能体"),
  ...view<SessionProps>("changes", FileDiff, "Changes", "改动"),
  ...view<SessionProps>("inspector", ListTree, "Inspector", "检查器"),
  ...view<SessionProps>("terminal", SquareTerminal, "Terminal", "终端"),
  ...view<SessionProps>("replay", History, "Replay", "回放"),
];

export const GLOBAL_VIEWS: View<object>[] = [
  ...view<object>("memory", Brain, "Memory", "记忆"),
  ...view<object>("setup", Blocks, "Set-up", "扩展"),
  ...view<object>("scenarios", FlaskConical, "Scenarios", "场景"),
  ...view<object>("statistics", ChartColumn, "Statistics", "统计"),
  ...view<object>("settings", Settings, "Settings", "设置"),
];
