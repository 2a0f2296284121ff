import { Hammer, RefreshCw } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, call } from "../../api/client";
import { learn } from "../../api/sessions";
import { sessionPath } from "../../shell/address";
import { Button } from "../../ui";
import { Act, Ask } from "../parts/Act";
import { Input } from "../parts/Fields";
import { useProject } from "../parts/Project";
import { t } from "./strings";

/** Starts one of the wiki's workflows, and goes to its tasks. */
function useStart() {
  const [params, [, go]] = [{ query: useProject() }, useLocation()];
  return async (name: string, parameters: Record<string, string> = {}) => {
    const body = { prompt: { workflow: { name, parameters } } };
    const { session } = await call(api.POST("/api/sessions", { params, body }));
    if (!session) return;
    learn(session);
    go(sessionPath(session.id, "agents"));
  };
}

export function Build({ isFirst }: { isFirst?: boolean }) {
  const start = useStart();
  const [focus, setFocus] = useState<string>();
  const title = isFirst ? t.build : t.rebuild;
  return (
    <>
      <Button icon={Hammer} look={isFirst ? "primary" : "plain"} onClick={() => setFocus("")}>
        {title}
      </Button>
      {focus !== undefined && (
        <Ask
          title={title}
          action={t.start}
          topic="wiki"
          run={() => start("wiki:build", focus.trim() ? { focus } : {})}
          onClose={() => setFocus(undefined)}
        >
          <p>{t.buildAbout}</p>
          <Input label={t.focus} placeholder={t.focusHint} value={focus} onChange={setFocus} />
        </Ask>
      )}
    </>
  );
}

export function Update({ isDue }: { isDue: boolean }) {
  const start = useStart();
  return (
    <Act
      icon={RefreshCw}
      look={isDue ? "primary" : "plain"}
      title={t.updateAbout}
      topic="wiki"
      run={() => start("wiki:update")}
    >
      {t.update}
    </Act>
  );
}
