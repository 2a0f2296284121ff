import { useState } from "react";
import { api, call } from "../../api/client";
import { isBusy, useSessions } from "../../api/sessions";
import { ago } from "../../text/units";
import { Dialog, toast } from "../../ui";
import { Ask } from "../parts/Act";
import { Check, Field, Input } from "../parts/Fields";
import { useClient, useProject } from "../parts/Project";
import { t } from "./strings";

export function Record({ onClose }: { onClose: () => void }) {
  const [project, start] = [useProject().directory, useClient()?.directory];
  const here = `${project ?? start}/`;
  const sessions = [...(useSessions()?.values() ?? [])]
    .filter(
      (it) =>
        !it.parent && it.turn_seq > 0 && !isBusy(it) && here.startsWith(`${it.checkout || it.workspace}/`),
    )
    .sort((a, b) => b.updated.localeCompare(a.updated));
  const [chosen, choose] = useState("");
  const [name, setName] = useState("");
  const [replace, setReplace] = useState(false);
  const session = chosen || sessions[0]?.id;
  if (!session)
    return (
      <Dialog title={t.recordTitle} onClose={onClose}>
        {t.noSession}
      </Dialog>
    );
  const record = async () => {
    const { scenario, warnings } = await call(
      api.POST("/api/scenarios", { body: { session, name: name.trim(), replace } }),
    );
    toast([t.recorded(scenario?.name ?? name), ...warnings].join("\n"));
  };
  return (
    <Ask title={t.recordTitle} action={t.record} topic="scenarios" run={record} onClose={onClose}>
      <p className="text-muted">{t.recordAbout}</p>
      <Field label={t.session}>
        <select className="field" value={session} onChange={({ target }) => choose(target.value)}>
          {sessions.map(({ id, title, updated }) => (
            <option key={id} value={id}>
              {title} ({ago(updated)})
            </option>
          ))}
        </select>
      </Field>
      <Input label={t.name} placeholder={t.nameHint} value={name} onChange={setName} />
      <Check label={t.replace} value={replace} onChange={setReplace} />
    </Ask>
  );
}
