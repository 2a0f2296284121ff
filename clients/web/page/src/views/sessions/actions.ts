import { navigate } from "wouter/use-browser-location";
import { api, call, of } from "../../api/client";
import type { Session } from "../../api/schema";
import { learn } from "../../api/sessions";
import { Cell } from "../../cell";
import { sessionPath } from "../../shell/address";
import { toast } from "../../ui";
import { t } from "./strings";

/** The dialog that is open for a session. */
export const managing = new Cell<{ action: "rename" | "delete"; session: Session } | undefined>(undefined);

export async function fork(id: string): Promise<void> {
  const { session } = await call(api.POST("/api/sessions/{session}/fork", { ...of(id), body: {} }));
  if (!session) return;
  learn(session);
  navigate(sessionPath(session.id));
}

export async function rename(id: string, title: string): Promise<void> {
  await call(api.PATCH("/api/sessions/{session}", { ...of(id), body: { title } }));
}

export async function remove(id: string): Promise<void> {
  const { deleted, branches } = await call(api.DELETE("/api/sessions/{session}", of(id)));
  if (deleted.some((gone) => location.pathname.startsWith(sessionPath(gone)))) navigate("/");
  if (branches.length > 0) toast(t.branchesStay(branches.join(", ")));
}
