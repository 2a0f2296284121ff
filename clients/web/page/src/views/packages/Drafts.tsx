import { useQuery } from "@tanstack/react-query";
import { ScanSearch, Trash2 } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, call } from "../../api/client";
import type { McpDraft } from "../../api/schema";
import { useMayChange } from "../../api/unattended";
import { exact } from "../../text/clean";
import { Badge, Button, ErrorNote, IconButton } from "../../ui";
import { Ask } from "../parts/Act";
import { Warnings } from "../parts/Facts";
import { useProject } from "../parts/Project";
import { Row, Rows } from "../parts/Rows";
import { mcpPath } from "./address";
import { t } from "./strings";

export function Discard({
  name,
  onDone,
  onClose,
}: {
  name: string;
  onDone?: () => void;
  onClose: () => void;
}) {
  const run = () => call(api.DELETE("/api/mcp-drafts/{name}", { params: { path: { name } } })).then(onDone);
  return (
    <Ask danger title={t.discardNamed(name)} action={t.discard} topic="setup" run={run} onClose={onClose}>
      <p>{t.discardAbout}</p>
    </Ask>
  );
}

function Draft({ draft: { name, description, origin } }: { draft: McpDraft }) {
  const { directory } = useProject();
  const [discarding, setDiscarding] = useState(false);
  return (
    <Row
      head={
        <>
          <span className="font-semibold">{name}</span>
          <Badge>{t.origin[origin]}</Badge>
        </>
      }
      actions={
        <>
          <Button
            small
            look="primary"
            icon={ScanSearch}
            aria-label={t.reviewNamed(name)}
            onClick={() => navigate(mcpPath({ directory, draft: name }))}
          >
            {t.review}
          </Button>
          <IconButton small icon={Trash2} label={t.discardNamed(name)} onClick={() => setDiscarding(true)} />
        </>
      }
    >
      {description && <p className="line-clamp-3">{exact(description)}</p>}
      {discarding && <Discard name={name} onClose={() => setDiscarding(false)} />}
    </Row>
  );
}

/** The servers that wait for a review. It takes no room while there are none. */
export function Drafts({ pollMs }: { pollMs: number }) {
  const enabled = useMayChange();
  const { data, error } = useQuery({
    queryKey: ["setup", "drafts"],
    queryFn: () => call(api.GET("/api/mcp-drafts")),
    refetchInterval: pollMs,
    enabled,
  });
  const { drafts = [], warnings = [] } = data ?? {};
  if (!enabled || (drafts.length + warnings.length === 0 && !error)) return null;
  return (
    <section aria-label={t.drafts} className="flex flex-col gap-2">
      <div>
        <h2 className="font-semibold">{t.drafts}</h2>
        <p className="text-muted">{t.draftsAbout}</p>
      </div>
      {error && <ErrorNote error={error} />}
      <Warnings warnings={warnings.map(exact)} />
      {drafts.length > 0 && (
        <Rows>
          {drafts.map((draft) => (
            <Draft key={draft.name} draft={draft} />
          ))}
        </Rows>
      )}
    </section>
  );
}
