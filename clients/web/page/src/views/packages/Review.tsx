import { useMutation, useQuery } from "@tanstack/react-query";
import { ArrowLeft, Check, PackageX, RotateCw, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate, useHistoryState } from "wouter/use-browser-location";
import { api, call, Problem } from "../../api/client";
import type { ReviewMcpDraftResponse } from "../../api/schema";
import { exact } from "../../text/clean";
import { Button, Code, Empty, ErrorNote, Loaded, Note, Page, toast } from "../../ui";
import { refresh } from "../parts/Act";
import { Facts } from "../parts/Facts";
import { useProject } from "../parts/Project";
import { type Arrival, mcpPath } from "./address";
import { Discard } from "./Drafts";
import { Listings, Sentences } from "./Listing";
import { t } from "./strings";

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-2">
      <h2 className="font-semibold">{title}</h2>
      {children}
    </section>
  );
}

function Contents({ review }: { review: ReviewMcpDraftResponse }) {
  const { draft, digest, runs, grants, warnings, trial, files } = review;
  const notes = useHistoryState<Arrival | null>()?.notes ?? [];
  return (
    <>
      <Facts
        facts={[
          [t.description, draft && exact(draft.description)],
          [t.from, draft && t.originAbout[draft.origin]],
          [t.digest, <code className="text-xs">{digest}</code>],
        ]}
      />
      {warnings.map((warning, at) => (
        <Note key={at}>{exact(warning)}</Note>
      ))}
      {notes.length > 0 && (
        <Part title={t.leftOut}>
          <Sentences sentences={notes} />
        </Part>
      )}
      <Part title={t.runs}>
        <Sentences sentences={runs} />
      </Part>
      <Part title={t.grants}>
        <Sentences sentences={grants} />
      </Part>
      <Part title={t.trial}>
        {trial ? <Code wrap text={exact(trial).trimEnd()} /> : <p className="text-muted">{t.noTrial}</p>}
      </Part>
      <Part title={t.files(files.length)}>
        <Listings files={files} />
      </Part>
    </>
  );
}

function Decision({ name, digest }: { name: string; digest: string }) {
  const query = useProject();
  const [discarding, setDiscarding] = useState(false);
  const leave = () => navigate(mcpPath(query), { replace: true });
  const { mutate, isPending, error } = useMutation({
    mutationFn: () =>
      call(
        api.POST("/api/mcp-drafts/{name}/accept", { params: { path: { name }, query }, body: { digest } }),
      ),
    onSuccess: ({ file }) => {
      toast(t.accepted(name, file));
      // The list shows how this goes.
      void call(api.GET("/api/mcp-servers", { params: { query: { ...query, name, start: true } } }))
        .catch(toast)
        .then(() => refresh("setup"));
    },
    onError: () => refresh("setup"),
  });
  return (
    <div className="flex flex-col gap-3 border-t pt-4">
      <p>{t.acceptAbout}</p>
      {error && <ErrorNote error={error} />}
      <div className="flex flex-wrap justify-end gap-2">
        <Button look="danger" icon={Trash2} disabled={isPending} onClick={() => setDiscarding(true)}>
          {t.discard}
        </Button>
        <Button
          look="primary"
          icon={Check}
          busy={isPending}
          onClick={() => mutate(undefined, { onSuccess: leave })}
        >
          {t.accept}
        </Button>
      </div>
      {discarding && <Discard name={name} onDone={leave} onClose={() => setDiscarding(false)} />}
    </div>
  );
}

/** The code never changes under the reader: a draft that was replaced is shown only when asked for. */
function Held({
  name,
  latest,
  onAnew,
}: {
  name: string;
  latest: ReviewMcpDraftResponse;
  onAnew: () => void;
}) {
  const [first] = useState(latest);
  const isCurrent = first.digest === latest.digest;
  return (
    <>
      <Contents review={isCurrent ? latest : first} />
      {isCurrent ? (
        <Decision name={name} digest={first.digest} />
      ) : (
        <div className="sticky bottom-3 flex flex-col gap-2 rounded-lg border bg-raised p-3 shadow-float">
          <Note tone="bad">{t.changed}</Note>
          <Button icon={RotateCw} className="self-end" onClick={onAnew}>
            {t.anew}
          </Button>
        </div>
      )}
    </>
  );
}

/** All that a draft would run and be granted, and under that the buttons which decide on it. */
export function Review({ name }: { name: string }) {
  const params = { path: { name }, query: useProject() };
  const review = useQuery({
    queryKey: ["setup", "draft", params],
    queryFn: () => call(api.GET("/api/mcp-drafts/{name}", { params })),
    gcTime: 0,
  });
  // A new reading starts from the top.
  const [reading, setReading] = useState(0);
  const back = (
    <Button autoFocus icon={ArrowLeft} onClick={() => navigate(mcpPath(params.query))}>
      {t.back}
    </Button>
  );
  return (
    <Page key={reading} title={t.reviewNamed(exact(name))} about={t.reviewAbout} actions={back}>
      {review.error instanceof Problem && review.error.status === 404 ? (
        <Empty icon={PackageX} title={t.noDraft}>
          {t.noDraftAbout}
        </Empty>
      ) : (
        <Loaded query={review}>
          {(latest) => <Held name={name} latest={latest} onAnew={() => setReading(reading + 1)} />}
        </Loaded>
      )}
    </Page>
  );
}
