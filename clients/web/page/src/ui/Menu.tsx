import { Ellipsis, type LucideIcon } from "lucide-react";
import { type KeyboardEvent, type ToggleEvent, useId, useRef } from "react";
import { IconButton } from "./Button";

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  run: () => void;
  danger?: boolean;
}

const ROW_PIXELS = 32;

export function Menu({ label, items }: { label: string; items: MenuItem[] }) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const place = ({ currentTarget: menu }: ToggleEvent<HTMLElement>) => {
    const { bottom = 0, right = 0 } = button.current?.getBoundingClientRect() ?? {};
    const top = Math.min(bottom + 4, innerHeight - (items.length + 1) * ROW_PIXELS);
    menu.style.inset = `${top}px ${innerWidth - right}px auto auto`;
  };
  const move = (event: KeyboardEvent<HTMLElement>) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const rows = [...event.currentTarget.children] as HTMLElement[];
    rows.at((rows.indexOf(event.target as HTMLElement) + step) % rows.length)?.focus();
  };
  return (
    <>
      <IconButton ref={button} icon={Ellipsis} label={label} aria-haspopup="menu" popoverTarget={id} />
      <div
        id={id}
        popover="auto"
        role="menu"
        onBeforeToggle={place}
        onToggle={({ currentTarget, newState }) =>
          newState === "open" && currentTarget.querySelector("button")?.focus()
        }
        onKeyDown={move}
        className="card min-w-40 p-1 text-ink shadow-float"
      >
        {items.map(({ label, icon: Icon, run, danger }) => (
          <button
            key={label}
            type="button"
            role="menuitem"
            popoverTarget={id}
            popoverTargetAction="hide"
            onClick={run}
            className={`flex h-8 w-full items-center gap-2 rounded-md px-2 hover:bg-hover ${danger ? "text-bad" : ""}`}
          >
            <Icon />
            {label}
          </button>
        ))}
      </div>
    </>
  );
}
