import { Hand, Plus } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { Dialog, ErrorNote, StateIcon } from "../ui";
import { titleOf } from "../views/sessions/families";
import { useSearch } from "../views/sessions/search";
import { sessionPath } from "./address";
import { t } from "./strings";
import { GLOBAL_VIEWS } from "./views";

const SESSIONS_SHOWN = 8;
const PLACES = [
  { id: "", title: t.newSession, icon: Plus },
  { id: "approvals", title: t.approvals, icon: Hand },
  ...GLOBAL_VIEWS,
];

export function Palette({ onClose }: { onClose: () => void }) {
  const [words, setWords] = useState("");
  const [selected, select] = useState(0);
  const list = useId();
  const { found = [], error } = useSearch(words);
  const places = PLACES.filter(({ title }) => title.toLowerCase().includes(words.trim().toLowerCase())).map(
    ({ id, title, icon: Icon }) => ({
      href: `/${id}`,
      title,
      mark: <Icon className="size-3.5 text-muted" />,
    }),
  );
  const sessions = found.slice(0, SESSIONS_SHOWN).map(({ head, state }) => ({
    href: sessionPath(head.id),
    title: titleOf(head),
    mark: <StateIcon state={state} />,
  }));
  const rows = words ? [...places, ...sessions] : [...sessions, ...places];
  const at = Math.min(selected, rows.length - 1);
  const go = (href: string) => {
    onClose();
    navigate(href);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!rows[at] || event.nativeEvent.isComposing) return;
    if (step) select((at + step + rows.length) % rows.length);
    else if (event.key === "Enter") go(rows[at].href);
    else return;
    event.preventDefault();
  };
  return (
    <Dialog title={t.palette} onClose={onClose}>
      <input
        role="combobox"
        aria-expanded
        aria-controls={list}
        aria-activedescendant={at < 0 ? undefined : `${list}${at}`}
        aria-label={t.search}
        placeholder={t.paletteHint}
        value={words}
        onChange={(event) => {
          setWords(event.target.value);
          select(0);
        }}
        onKeyDown={onKeyDown}
        className="field mb-2 h-9 w-full"
      />
      {error && <ErrorNote error={error} />}
      <ul id={list} role="listbox" aria-label={t.palette}>
        {rows.map(({ href, title, mark }, index) => (
          <li
            key={href}
            id={`${list}${index}`}
            role="option"
            aria-selected={index === at}
            ref={index === at ? (row) => void row?.scrollIntoView({ block: "nearest" }) : undefined}
            onClick={() => go(href)}
            className="flex h-8 cursor-pointer items-center gap-2.5 rounded-md px-2.5 hover:bg-sunken aria-selected:bg-hover"
          >
            {mark}
            <span className="truncate">{title}</span>
          </li>
        ))}
      </ul>
      {rows.length === 0 && <p className="py-4 text-center text-muted">{t.nothing}</p>}
    </Dialog>
  );
}
