import { Hand, PanelLeft } from "lucide-react";
import { Link } from "wouter";
import { useQuestions } from "../api/sessions";
import { IconButton } from "../ui";
import { useModal } from "../ui/Dialog";
import { overlay } from "./keys";
import { Brand, Sidebar } from "./Sidebar";
import { t } from "./strings";

export function DrawerButton() {
  return (
    <IconButton icon={PanelLeft} label={t.menu} onClick={() => overlay.set("drawer")} className="md:hidden" />
  );
}

export function Waiting() {
  const waiting = useQuestions()?.length ?? 0;
  return (
    waiting > 0 && (
      <Link
        href="/approvals"
        className="flex h-7 shrink-0 items-center gap-1 rounded-md bg-warn-soft px-2 text-xs font-medium text-warn md:hidden"
      >
        <Hand role="img" aria-label={t.approvals} className="size-3.5" />
        {waiting}
      </Link>
    )
  );
}

export function PhoneBar() {
  return (
    <div className="flex h-12 shrink-0 items-center gap-1 border-b px-2 md:hidden">
      <DrawerButton />
      <div className="mr-auto">
        <Brand />
      </div>
      <Waiting />
    </div>
  );
}

export function Drawer({ onClose }: { onClose: () => void }) {
  const ref = useModal();
  return (
    <dialog
      ref={ref}
      aria-label={t.menu}
      onClose={onClose}
      onClick={(event) => event.target === ref.current && onClose()}
      className="h-dvh max-h-none w-76 border-r text-ink backdrop:bg-[#0b0c1066]"
    >
      <Sidebar />
    </dialog>
  );
}
