import { AppWindow } from "lucide-react";
import { Link } from "wouter";
import { useSessions } from "../../api/sessions";
import { useTree } from "../../api/tree";
import { sessionPath } from "../../shell/address";
import { Empty } from "../../ui";
import { activityOf } from "../agents/activity";
import { t } from "./strings";

/** Says whether there has been one, and leads to the subagents that are using theirs. */
export function NoBrowser({ session }: { session: string }) {
  const [{ logs }, all] = [useTree(), useSessions()];
  const users = [...logs]
    .map(([id, events]) => ({ id, ...activityOf(events) }))
    .filter(({ hasBrowsed }) => hasBrowsed);
  const hadOne = users.some(({ id }) => id === session);
  const others = users.filter(
    ({ id }) => id !== session && ["running", "waiting"].includes(all?.get(id)?.state ?? ""),
  );
  const links = others.length > 0 && (
    <ul className="flex flex-col gap-1">
      {others.map(({ id, name, title }) => (
        <li key={id}>
          <Link className="link" href={sessionPath(id, "browser")}>
            {t.browserOf(name || title)}
          </Link>
        </li>
      ))}
    </ul>
  );
  return (
    <Empty icon={AppWindow} title={hadOne ? t.ended : t.none} action={links}>
      {hadOne ? t.endedAbout : t.noneAbout}
    </Empty>
  );
}
