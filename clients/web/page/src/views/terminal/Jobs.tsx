import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { ExternalLink, Square } from "lucide-react";
import { useMemo, useState } from "react";
import { api, call, queries } from "../../api/client";
import type { Job } from "../../api/schema";
import { useSession } from "../../api/sessions";
import { Badge, Button, ErrorNote, toast } from "../../ui";
import { Act } from "../parts/Act";
import { useCalmLogs } from "../parts/calm";
import { useClient } from "../parts/Project";
import { t } from "./strings";

function Forwarded({ port, host_port }: Job["forwards"][number]) {
  const address = `${port === host_port ? "" : `${port} → `}localhost:${host_port}`;
  if (useClient()?.remote) return <span className="text-muted tabular-nums">{t.there(address)}</span>;
  return (
    // Not 127.0.0.1, where the job would be sent this page's cookie.
    <a
      className="link flex items-center gap-1 tabular-nums"
      target="_blank"
      rel="noreferrer"
      href={`http://localhost:${host_port}/`}
    >
      {address}
      <ExternalLink className="size-3.5" />
    </a>
  );
}

function JobRow({ job: { session, job, command, forwards } }: { job: Job }) {
  const params = { path: { session, job } };
  const [port, setPort] = useState("");
  const owner = useSession(session)?.name;
  const forward = useMutation({
    mutationFn: () =>
      call(api.POST("/api/sessions/{session}/jobs/{job}/forwards", { params, body: { port: Number(port) } })),
    onSuccess: () => {
      setPort("");
      return queries.invalidateQueries({ queryKey: ["jobs"] });
    },
    onError: toast,
  });
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1.5 py-1.5">
      <span className="flex min-w-56 flex-1 items-center gap-2">
        <Badge tone="good">{owner ? `${owner} ${job}` : job}</Badge>
        <code title={command} className="w-0 flex-1 truncate text-xs">
          {command}
        </code>
      </span>
      {forwards.map((ports) => (
        <Forwarded key={ports.port} {...ports} />
      ))}
      <form
        className="flex items-center gap-1.5"
        onSubmit={(event) => {
          event.preventDefault();
          forward.mutate();
        }}
      >
        <input
          required
          type="number"
          min={1}
          max={65535}
          aria-label={t.portOf(job)}
          placeholder={t.port}
          className="field min-h-7 w-20 py-0"
          value={port}
          onChange={({ target }) => setPort(target.value)}
        />
        <Button small type="submit" busy={forward.isPending}>
          {t.forward}
        </Button>
        <Act
          small
          look="danger"
          icon={Square}
          topic="jobs"
          run={() => call(api.DELETE("/api/sessions/{session}/jobs/{job}", { params }))}
        >
          {t.kill}
        </Act>
      </form>
    </li>
  );
}

/** The running jobs of the open session and of all under it. */
export function Jobs() {
  const logs = useCalmLogs();
  // A job's first port is forwarded by the time that its call ends.
  const version = useMemo(
    () =>
      [...logs.values()].flatMap((log) =>
        log.filter(
          ({ type, data }) => type === "job.ended" || (type === "tool.completed" && data.tool === "bg_start"),
        ),
      ).length,
    [logs],
  );
  const { data, error } = useQuery({
    queryKey: ["jobs", version],
    queryFn: () => call(api.GET("/api/jobs")),
    placeholderData: keepPreviousData,
  });
  const jobs = data?.jobs.filter(({ session }) => logs.has(session));
  return (
    <section aria-label={t.jobs} className="max-h-1/3 shrink-0 overflow-y-auto border-t bg-panel px-4 py-2">
      <h2 className="font-semibold">{t.jobs}</h2>
      {error && <ErrorNote error={error} />}
      {jobs?.length ? (
        <ul className="divide-y">
          {jobs.map((job) => (
            <JobRow key={`${job.session} ${job.job}`} job={job} />
          ))}
        </ul>
      ) : (
        <p className={`text-muted ${jobs ? "" : "invisible"}`}>{t.noJobs}</p>
      )}
    </section>
  );
}
