import { useState } from "react";
import { api, call } from "../../api/client";
import type { EventOf } from "../../api/events";
import { duration } from "../../text/units";
import { Badge, Button, Code, ErrorNote, Loading } from "../../ui";
import { Topic } from "../parts/Details";
import { usePieces } from "../parts/pieces";
import { Pictures } from "../transcript/Pictures";
import { type Call, indented } from "./events";

import { t } from "./strings";

type Result = EventOf<"tool.completed" | "tool.failed">;

function WholeResult({ result: { session, seq } }: { result: Result }) {
  const { content, error, more } = usePieces(["result", session, seq], (offset) =>
    call(
      api.GET("/api/sessions/{session}/result", { params: { path: { session }, query: { seq, offset } } }),
    ),
  );
  if (!content) return error ? <ErrorNote error={error} /> : <Loading />;
  return (
    <>
      <Code text={content.text ?? ""} className="max-h-[32rem]" />
      {more && (
        <Button small onClick={more}>
          {t.more}
        </Button>
      )}
    </>
  );
}

function Outcome({ result }: { result: Result }) {
  const [whole, setWhole] = useState(false);
  const { type, data } = result;
  return (
    <>
      <p className="flex items-center gap-2 text-muted">
        {type === "tool.failed" ? (
          <Badge tone="bad">{t.failure[data.cause]}</Badge>
        ) : (
          <Badge tone="good">{t.succeeded}</Badge>
        )}
        {duration(data.duration_ms)}
      </p>
      {whole ? (
        <WholeResult result={result} />
      ) : (
        data.output && <Code wrap text={data.output} className="max-h-96" />
      )}
      {data.file && !whole && (
        <Button small onClick={() => setWhole(true)}>
          {t.whole}
        </Button>
      )}
      {type === "tool.completed" && <Pictures images={data.images} />}
    </>
  );
}

export function CallDetails({ call: { request, hooks, questions, decisions, result } }: { call: Call }) {
  const changed = hooks.findLast(({ data }) => data.arguments)?.data.arguments;
  return (
    <>
      <Topic title={t.arguments}>
        <code className="font-medium wrap-anywhere">{request.data.tool}</code>
        <Code wrap text={indented(request.data.arguments)} language="json" className="max-h-80" />
      </Topic>
      {changed && (
        <Topic title={t.changedArguments}>
          <Code wrap text={indented(changed)} language="json" className="max-h-80" />
        </Topic>
      )}
      {questions.map(({ seq, data }) => (
        <Topic key={seq} title={t.question}>
          <p className="wrap-anywhere">{data.reason}</p>
          <Code wrap text={data.subject} className="max-h-48" />
        </Topic>
      ))}
      <Topic title={t.decision}>
        {decisions.length === 0 && <p className="text-muted">{t.undecided}</p>}
        {decisions.map(({ seq, data }) => (
          <div key={seq} className="flex flex-col gap-1 wrap-anywhere">
            <p className="flex items-center gap-2 text-muted">
              <Badge tone={data.allowed ? "good" : "bad"}>{data.allowed ? t.allowed : t.denied}</Badge>
              {data.token ? t.withToken(data.token) : t.decider[data.decided_by]}
            </p>
            {data.reason && <p>{data.reason}</p>}
            {data.granted.length > 0 && (
              <p>
                {t.granted} <code className="text-xs">{data.granted.join(", ")}</code>
              </p>
            )}
          </div>
        ))}
      </Topic>
      <Topic title={t.result}>
        {result ? <Outcome result={result} /> : <p className="text-muted">{t.noResult}</p>}
      </Topic>
    </>
  );
}
