import { useQuery } from "@tanstack/react-query";
import { ShieldAlert, ShieldCheck } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { ReviewTrustResponse, Setting } from "../../api/schema";
import { exact } from "../../text/clean";
import { Button, Code, TINT } from "../../ui";
import { Ask } from "../parts/Act";
import { useProject } from "../parts/Project";
import { t } from "./strings";

/** The warnings that `Trust` does not already stand for. */
export const besideTrust = (warnings: string[]): string[] =>
  warnings.filter((warning) => !warning.endsWith("`stell trust`"));

export function Privileges({ about, settings }: { about: string; settings: Setting[] }) {
  const files = [...Map.groupBy(settings, ({ origin }) => origin)];
  const text = files.map(([origin, own]) =>
    [`# ${origin}`, ...own.map(({ key, value }) => `${key} = ${value}`)].join("\n"),
  );
  return (
    <>
      <p>{about}</p>
      <Code wrap text={exact(text.join("\n\n"))} language="toml" />
    </>
  );
}

/** Says whether the project is trusted, if anything depends on that. `topic` is that of the view's queries. */
export function Trust({ topic }: { topic: string }) {
  const params = { query: useProject() };
  const { data } = useQuery({
    queryKey: [topic, "trust", params],
    queryFn: () => call(api.GET("/api/trust", { params })),
  });
  // What is trusted is what the dialog showed when it opened, whatever has been fetched since.
  const [shown, setShown] = useState<ReviewTrustResponse>();
  if (!data?.settings.length) return null;
  return (
    <div
      className={`flex items-center gap-2 rounded-lg py-1.5 pr-1.5 pl-3 ${TINT[data.trusted ? "neutral" : "warn"]}`}
    >
      {data.trusted ? <ShieldCheck /> : <ShieldAlert />}
      <p className="flex-1">{data.trusted ? t.trusted : t.untrusted(data.settings.length)}</p>
      <Button small className="text-ink" onClick={() => setShown(data)}>
        {t.review}
      </Button>
      {shown && (
        <Ask
          title={t.trustTitle}
          action={shown.trusted ? t.revoke : t.trust}
          danger={shown.trusted}
          topic={topic}
          run={() =>
            call(api.POST("/api/trust", { params, body: { digest: shown.trusted ? "" : shown.digest } }))
          }
          onClose={() => setShown(undefined)}
        >
          <Privileges about={t.trustAbout} settings={shown.settings} />
        </Ask>
      )}
    </div>
  );
}
