import { useMutation } from "@tanstack/react-query";
import { Copy, GitFork, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Session } from "../../api/schema";
import { useCell } from "../../cell";
import { Confirm, toast } from "../../ui";
import { Menu, type MenuItem } from "../../ui/Menu";
import { fork, managing, remove, rename } from "./actions";
import { titleOf } from "./families";
import { t } from "./strings";

const LONGEST_TITLE = 200;
const onClose = () => managing.set(undefined);

export function SessionMenu({ session }: { session: Session }) {
  const items: MenuItem[] = [
    { label: t.rename, icon: Pencil, run: () => managing.set({ action: "rename", session }) },
    { label: t.fork, icon: GitFork, run: () => void fork(session.id).catch(toast) },
    {
      label: t.copyId,
      icon: Copy,
      run: () => void navigator.clipboard.writeText(session.id).then(() => toast(t.copied), toast),
    },
  ];
  if (!session.parent)
    items.push({
      label: t.delete,
      icon: Trash2,
      danger: true,
      run: () => managing.set({ action: "delete", session }),
    });
  return <Menu label={t.actions} items={items} />;
}

function Rename({ session }: { session: Session }) {
  const [title, setTitle] = useState(session.title);
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => rename(session.id, title),
    onSuccess: onClose,
  });
  return (
    <Confirm
      title={t.renameTitle}
      action={t.rename}
      onConfirm={mutate}
      onClose={onClose}
      busy={isPending}
      error={error}
    >
      <input
        required
        aria-label={t.name}
        maxLength={LONGEST_TITLE}
        value={title}
        onFocus={(event) => event.target.select()}
        onChange={(event) => setTitle(event.target.value)}
        className="field"
      />
    </Confirm>
  );
}

function Delete({ session }: { session: Session }) {
  const { mutate, isPending, error } = useMutation({
    mutationFn: () => remove(session.id),
    onSuccess: onClose,
  });
  return (
    <Confirm
      danger
      title={t.deleteTitle}
      action={t.delete}
      onConfirm={mutate}
      onClose={onClose}
      busy={isPending}
      error={error}
    >
      <p className="font-medium wrap-anywhere">{titleOf(session)}</p>
      <p className="text-muted">{t.deleteAbout}</p>
    </Confirm>
  );
}

export function SessionDialogs() {
  const open = useCell(managing);
  return (
    open && (open.action === "rename" ? <Rename session={open.session} /> : <Delete session={open.session} />)
  );
}
