import type { KeyboardEvent, ReactNode } from "react";

interface Props<T extends string> {
  label: string;
  tabs: readonly { id: T; label: ReactNode }[];
  value: T;
  onChange: (id: T) => void;
}

/** A segmented control, for the parts of a view. */
export function Tabs<T extends string>({ label, tabs, value, onChange }: Props<T>) {
  const move = (event: KeyboardEvent<HTMLElement>) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (tabs.findIndex((tab) => tab.id === value) + step + tabs.length) % tabs.length;
    (event.currentTarget.children[index] as HTMLElement).focus();
    onChange(tabs[index]?.id ?? value);
  };
  return (
    <div
      role="tablist"
      aria-label={label}
      onKeyDown={move}
      className="inline-flex max-w-full shrink-0 gap-0.5 self-start overflow-x-auto rounded-lg bg-hover p-0.5"
    >
      {tabs.map((tab) => (
        <button
          key={tab.id}
          type="button"
          role="tab"
          aria-selected={tab.id === value}
          tabIndex={tab.id === value ? 0 : -1}
          onClick={() => onChange(tab.id)}
          className="flex h-7 items-center gap-1.5 rounded-md px-2.5 font-medium whitespace-nowrap text-muted hover:text-ink aria-selected:bg-page aria-selected:text-ink aria-selected:shadow-xs"
        >
          {tab.label}
        </button>
      ))}
    </div>
  );
}
