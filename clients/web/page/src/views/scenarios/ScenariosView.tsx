import { useMutation, useQuery } from "@tanstack/react-query";
import { ChevronRight, CircleDot, FlaskConical, Play, Square } from "lucide-react";
import { useRef, useState } from "react";
import { api, call, queries } from "../../api/client";
import type { Scenario } from "../../api/schema";
import { useParam } from "../../shell/address";
import { ago } from "../../text/units";
import { Badge, Button, Empty, Loaded, Page, toast } from "../../ui";
import { Warnings } from "../parts/Facts";
import { ProjectPicker, useProject } from "../parts/Project";
import { Row, Rows } from "../parts/Rows";
import { Record } from "./Record";
import { Runs, verdictOf } from "./Runs";
import { t } from "./strings";

/** Plays scenarios one after another, since each holds one of the browser's few connections. */
function usePlayer() {
  const query = useProject();
  const abort = useRef<AbortController>(undefined);
  const [playing, setPlaying] = useState("");
  const { mutate } = useMutation({
    mutationFn: async (names: string[]) => {
      const { signal } = (abort.current = new AbortController());
      for (const name of names) {
        if (signal.aborted) return;
        setPlaying(name);
        const run = call(
          api.POST("/api/scenarios/{name}/runs", { params: { path: { name }, query }, signal }),
        );
        await run.catch((error: Error) => signal.aborted || toast(error));
        await queries.invalidateQueries({ queryKey: ["scenarios"] });
      }
    },
    onSettled: () => setPlaying(""),
  });
  return { playing, play: mutate, stop: () => abort.current?.abort() };
}

export default function ScenariosView() {
  const params = { query: useProject() };
  const query = useQuery({
    queryKey: ["scenarios", params],
    queryFn: () => call(api.GET("/api/scenarios", { params })),
  });
  const [open, setOpen] = useParam("name");
  const [recording, setRecording] = useState(false);
  const { playing, play, stop } = usePlayer();
  const names = query.data?.scenarios.map(({ name }) => name) ?? [];

  const row = ({ name, title, turns, agents, replies, last_run: last }: Scenario) => (
    <Row
      key={name}
      head={
        <>
          <h2>
            <button
              type="button"
              aria-expanded={name === open}
              onClick={() => setOpen(name === open ? "" : name)}
              className="-ml-1 flex min-h-7 items-center gap-1 text-left font-semibold"
            >
              <ChevronRight className={`text-muted ${name === open ? "rotate-90" : ""}`} />
              {name}
            </button>
          </h2>
          {name === playing ? (
            <Badge tone="accent">{t.running}</Badge>
          ) : (
            <Badge tone={last && (last.passed ? "good" : "bad")}>{last ? verdictOf(last) : t.neverRun}</Badge>
          )}
          {last && <span className="text-muted">{ago(last.started)}</span>}
        </>
      }
      actions={
        <Button
          small
          icon={Play}
          busy={name === playing}
          disabled={!!playing}
          onClick={() => {
            setOpen(name);
            play([name]);
          }}
        >
          {t.run}
        </Button>
      }
    >
      <p className="pl-4">
        {title} <span className="ml-1 inline-block text-muted">{t.size(turns, agents, replies)}</span>
      </p>
      {name === open && <Runs name={name} />}
    </Row>
  );
  const actions = (
    <>
      <ProjectPicker />
      <Button icon={CircleDot} onClick={() => setRecording(true)}>
        {t.record}
      </Button>
      {playing ? (
        <Button look="danger" icon={Square} onClick={stop}>
          {t.stop}
        </Button>
      ) : (
        names.length > 0 && (
          <Button look="primary" icon={Play} onClick={() => play(names)}>
            {t.runAll}
          </Button>
        )
      )}
    </>
  );
  return (
    <Page title={t.title} about={t.about} actions={actions}>
      <Loaded query={query}>
        {({ scenarios, warnings }) => (
          <>
            <Warnings warnings={warnings} />
            {scenarios.length > 0 ? (
              <Rows>{scenarios.map(row)}</Rows>
            ) : (
              <Empty icon={FlaskConical} title={t.none}>
                {t.noneAbout}
              </Empty>
            )}
          </>
        )}
      </Loaded>
      {recording && <Record onClose={() => setRecording(false)} />}
    </Page>
  );
}
