import { strings } from "../../text/language";

export const t = strings(
  {
    files: "Files",
    none: "No files yet",
    noneAbout: "A session's files are recorded from its first tool call on.",
    choose: "Choose a file",
    absent: "The file is not there at this point",
    binary: "A binary file, which is not shown",
    emptyFolder: "Empty",
    truncated: "There are more entries than these.",
    leftOut: "Too large or unreadable, so checkpoints leave it out",
    more: "Read more of the file",
  },
  {
    files: "文件",
    none: "还没有文件",
    noneAbout: "会话的文件从第一次工具调用起开始记录。",
    choose: "请选择文件",
    absent: "此时该文件不存在",
    binary: "二进制文件，不予显示",
    emptyFolder: "空",
    truncated: "条目过多，未全部列出。",
    leftOut: "文件过大或不可读，未存入检查点",
    more: "继续读取文件",
  },
);
