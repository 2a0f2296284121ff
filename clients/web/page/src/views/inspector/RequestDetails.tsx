import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { Event, ModelRequest, Part } from "../../api/schema";
import { cost, count, duration } from "../../text/units";
import { Badge, Button, Code, Loaded } from "../../ui";
import { Topic } from "../parts/Details";
import { Facts, Warnings } from "../parts/Facts";
import { Fold } from "../parts/Fold";
import { Pictures } from "../transcript/Pictures";
import { indented } from "./events";
import { t } from "./strings";

const RECENT = 20;

/** A part's label and its text. */
function read(part: Part): [string, string] {
  if ("text" in part) return ["", part.text];
  if ("reasoning" in part) return [t.reasoning, part.reasoning];
  if ("call" in part) return [`${part.call.tool} →`, indented(part.call.arguments)];
  return "result" in part ? [`${part.result.tool} ←`, part.result.output] : ["", ""];
}

function Parts({ parts }: { parts: Part[] }) {
  return parts.map((part, at) => {
    const [label, text] = read(part);
    const images = "image" in part ? [part.image] : "result" in part ? part.result.images : [];
    return (
      <div key={at} className="flex flex-col gap-1">
        {label && <code className="text-xs text-muted">{label}</code>}
        {text && (
          <Code wrap text={text} language={"call" in part ? "json" : undefined} className="max-h-80" />
        )}
        <Pictures images={images} />
      </div>
    );
  });
}

function Sent({ request: { system, tools, messages } }: { request: ModelRequest }) {
  const [first, setFirst] = useState(Math.max(0, messages.length - RECENT));
  const line = (text: string) => <span className="truncate text-xs text-muted">{text.slice(0, 200)}</span>;
  return (
    <>
      <Fold
        summary={
          <>
            <Badge>{t.system}</Badge>
            {line(system)}
          </>
        }
      >
        <Code wrap text={system} className="max-h-[32rem]" />
      </Fold>
      <Fold
        summary={
          <>
            <Badge>{t.tools(tools.length)}</Badge>
            {line(tools.map(({ name }) => name).join(", "))}
          </>
        }
      >
        {tools.map(({ name, description, schema }) => (
          <Fold key={name} summary={<code className="truncate text-xs">{name}</code>}>
            <p className="px-1 whitespace-pre-wrap wrap-anywhere">{description}</p>
            <Code wrap text={indented(schema)} language="json" className="max-h-80" />
          </Fold>
        ))}
      </Fold>
      {first > 0 && (
        <Button small onClick={() => setFirst(0)}>
          {t.earlier(first)}
        </Button>
      )}
      {messages.slice(first).map(({ role, parts }, at) => (
        <Fold
          key={first + at}
          open={first + at === messages.length - 1}
          summary={
            <>
              <Badge tone={role === "user" ? "accent" : "good"}>{t.role[role]}</Badge>
              {line(parts.slice(0, 3).flatMap(read).join(" "))}
            </>
          }
        >
          <Parts parts={parts} />
        </Fold>
      ))}
    </>
  );
}

/** For an event of the category `model`: the request that it is part of, and the reply. */
export function RequestDetails({
  event: { session, seq = 0 },
  log,
}: {
  event: Event;
  log: readonly Event[];
}) {
  const at = log.findLastIndex((event) => event.type === "context.built" && (event.seq ?? 0) <= seq);
  const built = log[at];
  const next = log.find(
    (event, index) => index > at && (event.type === "context.built" || event.type === "model.completed"),
  );
  const reply = next?.type === "model.completed" ? next.data : undefined;
  const size = built?.type === "context.built" ? built.data.size : undefined;
  const query = useQuery({
    queryKey: ["request", session, built?.seq],
    queryFn: () =>
      call(api.GET("/api/sessions/{session}/request", { params: { path: { session }, query: { seq } } })),
    staleTime: Infinity,
    gcTime: 10_000,
  });
  const { usage } = reply ?? {};
  return (
    <>
      <Facts
        facts={[
          [t.model, reply?.model ?? query.data?.model],
          [t.size, size && [size.total, size.window].filter(Boolean).map(count).join(" / ")],
          [
            t.usage,
            usage &&
              t.used(count(usage.input_tokens), count(usage.cache_read_tokens), count(usage.output_tokens)),
          ],
          [t.took, reply && duration(reply.duration_ms)],
          [t.cost, reply && cost(reply.cost)],
        ]}
      />
      <Topic title={t.sent}>
        <Loaded query={query}>
          {({ request, warnings }) => (
            <>
              <Warnings warnings={warnings} />
              {request && <Sent request={request} />}
            </>
          )}
        </Loaded>
      </Topic>
      {reply && (
        <Topic title={t.reply}>
          <Parts parts={reply.parts} />
        </Topic>
      )}
    </>
  );
}
