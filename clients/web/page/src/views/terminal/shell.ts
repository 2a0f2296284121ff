import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { isOverTls, Problem } from "../../api/client";
import { Cell } from "../../cell";
import { dark } from "../../shell/theme";
import { paced } from "./backlog";
import { t } from "./strings";

export type ShellState =
  { is: "starting" | "open" } | { is: "ended"; status: number | null } | { is: "broken"; error: Error };

interface Notice {
  warning?: { message: string };
  exit?: { status: number | null };
  problem?: unknown;
}

const FRAME_BYTES = 64 * 1024;
const BACKLOG_BYTES = 1024 * 1024;
const THEMES = {
  light: {
    background: "#ffffff",
    foreground: "#1b1d24",
    cursor: "#3b55d9",
    selectionBackground: "#3b55d933",
  },
  dark: { background: "#131418", foreground: "#e6e7ec", cursor: "#93a5ff", selectionBackground: "#93a5ff44" },
};

/** A session's terminal. It lives outside React, so that a look at another view does not end the shell. */
export class Shell {
  readonly state = new Cell<ShellState>({ is: "starting" });
  /** Gaps in the sandbox, and protected files that were put back. */
  readonly warnings = new Cell<readonly string[]>([]);
  readonly #session: string;
  readonly #box = document.createElement("div");
  readonly #fit = new FitAddon();
  readonly #screen = new Terminal({
    fontFamily: getComputedStyle(document.documentElement).getPropertyValue("--font-mono"),
    fontSize: 13,
    lineHeight: 1.2,
    scrollback: 5000,
    minimumContrastRatio: 4.5,
  });
  readonly #draw = paced(BACKLOG_BYTES, (bytes, done) => this.#screen.write(bytes, done));
  #socket?: WebSocket;

  constructor(session: string) {
    this.#session = session;
    this.#box.className = "h-full";
    this.#screen.loadAddon(this.#fit);
    // Tab belongs to the shell, so the keyboard needs another way out.
    this.#screen.attachCustomKeyEventHandler(({ key, shiftKey }) => !(key === "Tab" && shiftKey));
    this.#screen.onData((text) => this.#write(new TextEncoder().encode(text)));
    this.#screen.onBinary((text) => this.#write(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    this.#screen.onResize(() => this.#tellSize());
  }

  /** Shows it in `place` until the returned function is called. The first time, that starts the shell. */
  readonly showIn = (place: HTMLElement | null): (() => void) | undefined => {
    if (!place) return;
    const paint = () => (this.#screen.options.theme = THEMES[dark.get() ? "dark" : "light"]);
    paint();
    place.append(this.#box);
    if (!this.#screen.element) this.#screen.open(this.#box);
    this.#fit.fit();
    if (!this.#socket) this.start();
    this.#screen.focus();
    const observer = new ResizeObserver(() => this.#fit.fit());
    observer.observe(place);
    const unsubscribe = dark.subscribe(paint);
    return () => {
      unsubscribe();
      observer.disconnect();
      this.#box.remove();
    };
  };

  start(): void {
    const { cols, rows } = this.#screen;
    const path = `/api/sessions/${encodeURIComponent(this.#session)}/terminal?columns=${cols}&rows=${rows}`;
    const socket = (this.#socket = new WebSocket(`${isOverTls ? "wss" : "ws"}://${location.host}${path}`));
    socket.binaryType = "arraybuffer";
    this.#screen.reset();
    this.#screen.focus();
    this.state.set({ is: "starting" });
    this.warnings.set([]);
    socket.onopen = () => {
      this.#tellSize();
      this.state.set({ is: "open" });
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) => {
      if (typeof data !== "string") return this.#draw(new Uint8Array(data));
      const { warning, exit, problem } = JSON.parse(data) as Notice;
      if (warning) this.warnings.set([...new Set([...this.warnings.get(), warning.message])]);
      if (exit) this.#finish({ is: "ended", status: exit.status });
      if (problem) this.#finish({ is: "broken", error: new Problem(problem) });
    };
    socket.onclose = () => this.#finish({ is: "broken", error: new Error(t.lost) });
  }

  end(): void {
    this.#finish({ is: "ended", status: null });
  }

  /** As if the keys were pressed. */
  press(keys: string): void {
    this.#screen.input(keys);
    this.#screen.focus();
  }

  #finish(state: ShellState): void {
    if (!this.#socket) return;
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.state.set(state);
  }

  #send(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(data);
  }

  #write(bytes: Uint8Array<ArrayBuffer>): void {
    for (let at = 0; at < bytes.length; at += FRAME_BYTES) this.#send(bytes.subarray(at, at + FRAME_BYTES));
  }

  #tellSize(): void {
    this.#send(JSON.stringify({ resize: { columns: this.#screen.cols, rows: this.#screen.rows } }));
  }
}

const shells = new Map<string, Shell>();

export function shellOf(session: string): Shell {
  const shell = shells.get(session) ?? new Shell(session);
  shells.set(session, shell);
  return shell;
}
