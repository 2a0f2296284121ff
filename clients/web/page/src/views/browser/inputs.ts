import type { BrowserInputInput as Input } from "../../api/schema";

export type { Input };

type Held = Pick<KeyboardEvent, "altKey" | "ctrlKey" | "metaKey" | "shiftKey">;
type Stroke = Held & Pick<KeyboardEvent, "key" | "keyCode" | "isComposing">;

/** The code of a key that an input method has taken. */
const COMPOSING = 229;
const SILENT = ["Alt", "AltGraph", "CapsLock", "Control", "Dead", "Meta", "Shift", "Unidentified"];

/** ⌘ goes as Control, which has its job in the agent's browser. */
export const modifiersOf = ({ altKey, ctrlKey, metaKey, shiftKey }: Held): number =>
  (altKey ? 1 : 0) + (ctrlKey || metaKey ? 2 : 0) + (shiftKey ? 8 : 0);

/** Nothing for a key that must do its work here: it pastes, composes a character, or moves the focus out. */
export function keyInput(stroke: Stroke): Input | undefined {
  const { key, altKey, ctrlKey, metaKey, shiftKey } = stroke;
  if (stroke.isComposing || stroke.keyCode === COMPOSING || SILENT.includes(key)) return;
  if (shiftKey && (key === "Tab" || key === "Insert")) return;
  if ((ctrlKey || metaKey) && key.toLowerCase() === "v") return;
  // With Option or AltGr, which Windows reports as Control and Alt, it is how a character is typed.
  if (altKey && [...key].length === 1) return;
  return { key: { key, modifiers: modifiersOf(stroke) } };
}

/** What was typed as an address. Without a scheme, a name with a dot gets `https`, and this machine `http`. */
export function addressOf(typed: string): string {
  const text = typed.trim();
  if (/^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(text)) return text;
  const host = text.split(/[:/?#]/)[0] ?? "";
  const isPublic = host.includes(".") && !/^[\d.]+$|\.localhost$/.test(host);
  return `${isPublic ? "https" : "http"}://${text}`;
}

/** One input in place of two that follow each other, if the page loses nothing by that. */
export function merged(first: Input, second: Input): Input | undefined {
  if ("mouse" in first && "mouse" in second)
    return first.mouse.action === "move" && second.mouse.action === "move" ? second : undefined;
  if (!("wheel" in first && "wheel" in second)) return;
  const sum = (axis: "delta_x" | "delta_y") => (first.wheel[axis] ?? 0) + (second.wheel[axis] ?? 0);
  return { wheel: { ...second.wheel, delta_x: sum("delta_x"), delta_y: sum("delta_y") } };
}

const MOST_AT_ONCE = 256;

/** Sends inputs in order, one request at a time. Those that come meanwhile go together. */
export class Outbox {
  readonly #deliver: (inputs: Input[]) => Promise<unknown>;
  readonly #waiting: Input[] = [];
  #sending?: Promise<void>;

  /** `deliver` must not reject. */
  constructor(deliver: (inputs: Input[]) => Promise<unknown>) {
    this.#deliver = deliver;
  }

  add(input: Input): void {
    const last = this.#waiting.at(-1);
    const both = last && merged(last, input);
    if (both) this.#waiting.pop();
    this.#waiting.push(both ?? input);
    this.#sending ??= this.#drain();
  }

  async emptied(): Promise<void> {
    await this.#sending;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) await this.#deliver(this.#waiting.splice(0, MOST_AT_ONCE));
    this.#sending = undefined;
  }
}
