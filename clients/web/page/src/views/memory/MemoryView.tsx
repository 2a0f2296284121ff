import { useQuery } from "@tanstack/react-query";
import { Plus, Sparkles } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { MemoryKind } from "../../api/schema";
import { useParam } from "../../shell/address";
import { Button, Loaded, Page, Tabs, toast } from "../../ui";
import { Act } from "../parts/Act";
import { Field } from "../parts/Fields";
import { ProjectPicker, useProject } from "../parts/Project";
import { Counted } from "../parts/Rows";
import { Candidates } from "./Candidates";
import { Memories } from "./Memories";
import { Revisions } from "./Revisions";
import { t } from "./strings";
import { Wording } from "./Wording";

const TABS = ["candidates", "memories", "history"] as const;
const KINDS = ["project", "reference", "user", "feedback"] as const;
/** Candidates also come from work in idle time, of which no stream tells. */
const POLL_MS = 5000;

export default function MemoryView() {
  const params = { query: useProject() };
  const [chosen, choose] = useParam("tab");
  const tab = TABS.find((id) => id === chosen) ?? "candidates";
  const [adding, setAdding] = useState<MemoryKind>();
  const waiting = useQuery({
    queryKey: ["memory", "candidates", params],
    queryFn: () => call(api.GET("/api/memory-candidates", { params })),
    refetchInterval: POLL_MS,
  });
  const consolidate = async () => {
    const { candidates } = await call(api.POST("/api/memory-candidates", { params }));
    toast(t.proposed(candidates.length));
    if (candidates.length > 0) choose("");
  };
  const add = async (text: string) => {
    await call(api.POST("/api/memories", { params, body: { kind: adding, text } }));
    choose("memories");
  };
  const actions = (
    <>
      <ProjectPicker />
      <Act icon={Sparkles} title={t.consolidateAbout} topic="memory" run={consolidate}>
        {t.consolidate}
      </Act>
      <Button icon={Plus} onClick={() => setAdding("project")}>
        {t.add}
      </Button>
    </>
  );
  const counts = { candidates: waiting.data?.candidates.length, memories: 0, history: 0 };
  return (
    <Page title={t.title} about={t.about} actions={actions}>
      <Tabs
        label={t.parts}
        value={tab}
        onChange={choose}
        tabs={TABS.map((id) => ({ id, label: <Counted label={t.tab[id]} count={counts[id]} /> }))}
      />
      {tab === "candidates" && <Loaded query={waiting}>{(data) => <Candidates {...data} />}</Loaded>}
      {tab === "memories" && <Memories />}
      {tab === "history" && <Revisions />}
      {adding && (
        <Wording title={t.add} action={t.save} text="" run={add} onClose={() => setAdding(undefined)}>
          <Field label={t.kindLabel}>
            <select
              className="field"
              value={adding}
              onChange={({ target }) => setAdding(target.value as MemoryKind)}
            >
              {KINDS.map((kind) => (
                <option key={kind} value={kind}>
                  {t.kind[kind]}
                </option>
              ))}
            </select>
          </Field>
        </Wording>
      )}
    </Page>
  );
}
