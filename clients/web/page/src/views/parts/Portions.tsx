import { type ReactNode, useState } from "react";
import { t } from "./strings";

interface Props<T> {
  items: readonly T[];
  /** How many are drawn at first. Each click doubles that. */
  size: number;
  children: (shown: readonly T[]) => ReactNode;
}

/** The start of a list that may be too long to draw at once. */
export function Portions<T>({ items, size, children }: Props<T>) {
  const [limit, setLimit] = useState(size);
  return (
    <>
      {children(items.slice(0, limit))}
      {items.length > limit && (
        <button
          type="button"
          className="w-full shrink-0 bg-sunken py-2 font-sans text-sm font-medium text-accent hover:bg-hover"
          onClick={() => setLimit(limit * 2)}
        >
          {t.more(items.length - limit)}
        </button>
      )}
    </>
  );
}
