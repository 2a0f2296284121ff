import { Dialog } from "../ui";
import { t } from "./strings";

export const PALETTE_KEY = navigator.userAgent.includes("Mac") ? "⌘ K" : "Ctrl K";

const KEYS: Record<keyof typeof t.shortcuts, string[]> = {
  palette: [PALETTE_KEY],
  new: ["n"],
  next: ["j", "k"],
  views: ["1 – 7"],
  approvals: ["a"],
  compose: ["/"],
  send: ["Enter"],
  line: ["Shift Enter"],
  shell: ["!"],
  leave: ["Esc"],
  help: ["?"],
};

export function KeyList({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title={t.keys} onClose={onClose}>
      <dl className="divide-y">
        {(Object.keys(KEYS) as (keyof typeof KEYS)[]).map((name) => (
          <div key={name} className="flex items-center justify-between gap-3 py-2">
            <dt>{t.shortcuts[name]}</dt>
            <dd className="flex shrink-0 gap-1">
              {KEYS[name].map((key) => (
                <kbd
                  key={key}
                  className="min-w-6 rounded border bg-sunken px-1.5 text-center font-sans text-xs/5"
                >
                  {key}
                </kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
