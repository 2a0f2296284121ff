import { api, call, of, Problem } from "../../api/client";
import type { BrowserView, TakeOverBrowserResponse, WatchBrowserResponse } from "../../api/schema";
import { readStream } from "../../api/stream";
import { Cell } from "../../cell";
import { toast } from "../../ui";
import { type Input, Outbox } from "./inputs";
import { t } from "./strings";

export type Link =
  { is: "connecting" | "watching" | "taking" | "driving" | "lost" } | { is: "refused"; error: Error };

const RETRY_MS = 2000;
/** A page that hangs takes no input, and must not keep the user from handing it back. */
const LAST_INPUTS_MS = 1000;

/** A server that cannot be reached gives no code. */
const isLost = (error: unknown) => error instanceof Problem && ["", "unavailable"].includes(error.code);

/** A session's browser, over one stream at a time: it is watched, or it is taken over. */
export class Remote {
  readonly link = new Cell<Link>({ is: "connecting" });
  /** The page as it was last seen. It stays, with `running` unset, when the browser ends. */
  readonly view = new Cell<BrowserView | undefined>(undefined);
  readonly session: string;
  readonly #outbox = new Outbox((inputs) => this.#deliver(inputs));
  #stream?: AbortController;
  #control = "";

  constructor(session: string) {
    this.session = session;
  }

  /** Follows until the returned function is called, which also hands the browser back. */
  follow(): () => void {
    // A hidden tab gives its connection back, but not the browser: its user may be fetching a password.
    const adjust = () => ["taking", "driving"].includes(this.link.get().is) || void this.watch();
    document.addEventListener("visibilitychange", adjust);
    void this.watch();
    return () => {
      document.removeEventListener("visibilitychange", adjust);
      this.#hangUp();
      this.link.set({ is: "lost" });
    };
  }

  async watch(): Promise<void> {
    const signal = this.#hangUp();
    if (document.hidden) return;
    try {
      const options = { ...of(this.session), parseAs: "stream", signal } as const;
      const body = await call(api.GET("/api/sessions/{session}/browser", options));
      await readStream(
        body,
        ({ view }: WatchBrowserResponse) => signal.aborted || this.#show(view, "watching"),
      );
    } catch (error) {
      if (signal.aborted) return;
      if (!isLost(error)) return this.link.set({ is: "refused", error: error as Error });
    }
    if (signal.aborted) return;
    this.link.set({ is: "lost" });
    setTimeout(() => signal.aborted || void this.watch(), RETRY_MS);
  }

  async takeOver(): Promise<void> {
    const signal = this.#hangUp();
    this.link.set({ is: "taking" });
    try {
      const options = { ...of(this.session), parseAs: "stream", signal } as const;
      const body = await call(api.POST("/api/sessions/{session}/browser/take-over", options));
      const hasEnded = await readStream(body, ({ view, control }: TakeOverBrowserResponse) => {
        if (signal.aborted) return;
        this.#control ||= control;
        this.#show(view, "driving");
      });
      if (!signal.aborted) toast(hasEnded ? t.lapsed : new Error(t.lostControl));
    } catch (error) {
      if (!signal.aborted) toast(error as Error);
    }
    if (!signal.aborted) this.#letGo();
  }

  async handBack(): Promise<void> {
    await Promise.race([this.#outbox.emptied(), new Promise((done) => setTimeout(done, LAST_INPUTS_MS))]);
    if (this.#control) this.#letGo();
  }

  readonly send = (input: Input): void => {
    // The click that opened a dialog may not be over until the dialog is.
    if ("answer" in input) void this.#deliver([input]);
    else this.#outbox.add(input);
  };

  #letGo(): void {
    this.link.set({ is: "connecting" });
    void this.watch();
  }

  /** Ends the present stream, and gives the signal for the next. */
  #hangUp(): AbortSignal {
    this.#stream?.abort();
    this.#control = "";
    return (this.#stream = new AbortController()).signal;
  }

  #show(view: BrowserView | undefined, is: "watching" | "driving"): void {
    const last = this.view.get();
    if (view?.running)
      this.view.set({ ...view, picture: view.picture ?? (last?.running ? last.picture : undefined) });
    else if (last) this.view.set({ ...last, running: false });
    if (this.link.get().is !== is) this.link.set({ is });
  }

  async #deliver(inputs: Input[]): Promise<void> {
    const body = { control: this.#control, inputs };
    if (!body.control) return;
    await call(api.POST("/api/sessions/{session}/browser/input", { ...of(this.session), body })).catch(
      (error: Error) => body.control === this.#control && toast(error),
    );
  }
}
