import { useSyncExternalStore } from "react";

/** A value that lives outside React, and that components can follow. */
export class Cell<T> {
  #value: T;
  readonly #listeners = new Set<() => void>();

  constructor(value: T) {
    this.#value = value;
  }

  readonly get = (): T => this.#value;

  set(value: T): void {
    this.#value = value;
    this.#listeners.forEach((listener) => listener());
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };
}

export function useCell<T>(cell: Cell<T>): T {
  return useSyncExternalStore(cell.subscribe, cell.get, cell.get);
}

/** Has `work` run at most once in `ms`, and always after the last call. */
export function throttled(ms: number, work: () => void): () => void {
  let due = false;
  let last = -Infinity;
  return () => {
    if (due) return;
    due = true;
    const run = () => {
      due = false;
      last = performance.now();
      work();
    };
    setTimeout(run, Math.max(0, last + ms - performance.now()));
  };
}
