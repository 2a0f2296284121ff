import { strings } from "../../text/language";

export const t = strings(
  {
    shell: "Shell",
    sandbox: (level: string) => `sandbox: ${level}`,
    leave: "Shift+Tab leaves the terminal",
    keys: "Keys",
    end: "End the shell",
    again: "Start a new shell",
    ended: (status: number | null) =>
      status === null ? "The shell has ended." : `The shell exited with status ${status}.`,
    lost: "The connection to the shell is lost.",
    jobs: "Background jobs",
    noJobs: "None is running. A server or a watcher that an agent starts appears here.",
    kill: "Stop",
    port: "Port",
    portOf: (job: string) => `A port of ${job}`,
    forward: "Forward",
    there: (address: string) => `${address} on the supervisor's machine`,
  },
  {
    shell: "Shell",
    sandbox: (level) => `沙箱：${level}`,
    leave: "按 Shift+Tab 离开终端",
    keys: "按键",
    end: "结束 shell",
    again: "启动新的 shell",
    ended: (status) => (status === null ? "Shell 已结束。" : `Shell 已退出，退出码为 ${status}。`),
    lost: "与 shell 的连接已断开。",
    jobs: "后台作业",
    noJobs: "没有正在运行的作业。智能体启动的服务器或监视程序会显示在这里。",
    kill: "停止",
    port: "端口",
    portOf: (job) => `${job} 的端口`,
    forward: "转发",
    there: (address) => `${address}（位于监管进程所在的机器）`,
  },
);
