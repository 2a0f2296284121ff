import { strings } from "../../text/language";

export const t = strings(
  {
    added: "New",
    removed: "Deleted",
    binary: "A binary file, which is not shown.",
    empty: "An empty file.",
    modes: (before: string, after: string) => `Its mode changed from ${before} to ${after}.`,
    unended: "No line break at the end",
    cut: (n: number) => ` … and ${n.toLocaleString("en")} more characters`,
    comment: (line: number, removed: boolean) => `Comment on ${removed ? "removed " : ""}line ${line}`,
  },
  {
    added: "新建",
    removed: "已删除",
    binary: "二进制文件，不予显示。",
    empty: "空文件。",
    modes: (before, after) => `权限由 ${before} 变为 ${after}。`,
    unended: "末尾没有换行符",
    cut: (n) => ` … 还有 ${n} 个字符`,
    comment: (line, removed) => `评论${removed ? "已删除的" : ""}第 ${line} 行`,
  },
);
