import { Play } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, call } from "../../api/client";
import type { ListWorkflowsResponse, Workflow } from "../../api/schema";
import { learn } from "../../api/sessions";
import { sessionPath } from "../../shell/address";
import { Button } from "../../ui";
import { Ask } from "../parts/Act";
import { Warnings } from "../parts/Facts";
import { Input } from "../parts/Fields";
import { useProject } from "../parts/Project";
import { Row, Rows } from "../parts/Rows";
import { FilePath, None, TrustBadge } from "./Extensions";
import { t } from "./strings";

function Start({ workflow: { name, parameters }, onClose }: { workflow: Workflow; onClose: () => void }) {
  const [values, setValues] = useState<Record<string, string>>({});
  const [params, [, go]] = [{ query: useProject() }, useLocation()];
  const run = async () => {
    const body = { prompt: { workflow: { name, parameters: values } } };
    const { session } = await call(api.POST("/api/sessions", { params, body }));
    if (!session) return;
    learn(session);
    go(sessionPath(session.id, "agents"));
  };
  return (
    <Ask title={t.runNamed(name)} action={t.run} topic="setup" run={run} onClose={onClose}>
      {parameters.length === 0 && <p>{t.noParameters}</p>}
      {parameters.map((it) => (
        <Input
          key={it.name}
          label={it.name}
          placeholder={it.description}
          required={it.default === null}
          defaultValue={it.default ?? ""}
          onChange={(value) => setValues({ ...values, [it.name]: value })}
        />
      ))}
    </Ask>
  );
}

export function Workflows({ workflows, warnings }: ListWorkflowsResponse) {
  const [starting, setStarting] = useState<Workflow>();
  const row = (workflow: Workflow) => (
    <Row
      key={workflow.name}
      head={
        <>
          <span className="font-semibold">{workflow.name}</span>
          <span className="text-muted">{t.tasks(workflow.tasks)}</span>
        </>
      }
      actions={
        <>
          <TrustBadge needsTrust={workflow.needs_trust} />
          <Button small icon={Play} disabled={workflow.needs_trust} onClick={() => setStarting(workflow)}>
            {t.run}
          </Button>
        </>
      }
    >
      {workflow.description && <p>{workflow.description}</p>}
      <FilePath path={workflow.file} />
    </Row>
  );
  return (
    <>
      <Warnings warnings={warnings} />
      {workflows.length > 0 ? <Rows>{workflows.map(row)}</Rows> : <None of="workflows" />}
      {starting && <Start workflow={starting} onClose={() => setStarting(undefined)} />}
    </>
  );
}
