import type { TaskOutcome, Verdict } from "../../api/schema";
import { strings } from "../../text/language";

export const t = strings(
  {
    close: "Close the details",
    project: "Project",
    main: "main",
    more: (n: number) => `Show more (${n.toLocaleString("en")} left)`,
    verdict: {
      unspecified: "",
      pass: "stell ran its check, which succeeded",
      fail: "Its check failed",
      blocked: "It could not be checked, or could not go on",
      unknown: "It has no check",
    } satisfies Record<Verdict, string>,
    outcome: {
      unspecified: "Ended",
      merged: "Merged",
      unchanged: "No changes",
      conflict: "Conflict",
      refused: "Refused",
      failed: "Failed",
      cancelled: "Cancelled",
      rejected: "Rejected",
      skipped: "Skipped",
      discarded: "Discarded",
      passed_over: "Passed over",
    } satisfies Record<TaskOutcome, string>,
  },
  {
    close: "关闭详情",
    project: "项目",
    main: "主智能体",
    more: (n) => `显示更多（还有 ${n} 项）`,
    verdict: {
      unspecified: "",
      pass: "stell 运行了它的检查，检查通过",
      fail: "检查未通过",
      blocked: "无法检查，或无法继续",
      unknown: "它没有检查命令",
    },
    outcome: {
      unspecified: "已结束",
      merged: "已合并",
      unchanged: "无改动",
      conflict: "有冲突",
      refused: "禁止合并",
      failed: "失败",
      cancelled: "已取消",
      rejected: "未通过",
      skipped: "已跳过",
      discarded: "已丢弃",
      passed_over: "未选中",
    },
  },
);
