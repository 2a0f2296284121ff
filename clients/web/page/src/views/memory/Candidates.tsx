import { Check, Inbox, Pencil, X } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, call } from "../../api/client";
import type { ListCandidatesResponse, MemoryCandidate } from "../../api/schema";
import { sessionPath } from "../../shell/address";
import { ago } from "../../text/units";
import { Badge, Button, Empty } from "../../ui";
import { Act } from "../parts/Act";
import { Warnings } from "../parts/Facts";
import { useProject } from "../parts/Project";
import { Row, Rows } from "../parts/Rows";
import { MemoryDiff } from "./MemoryDiff";
import { t } from "./strings";
import { Wording } from "./Wording";

function Candidate({
  candidate: { id, action, kind, text, diff, reason, source, session, created },
}: {
  candidate: MemoryCandidate;
}) {
  const params = { path: { id }, query: useProject() };
  const [rewording, setRewording] = useState(false);
  const accept = (text?: string) =>
    call(api.POST("/api/memory-candidates/{id}/accept", { params, body: { text } }));
  return (
    <Row
      head={
        <>
          <Badge tone={action === "new" ? "good" : action === "forget" ? "bad" : "accent"}>
            {t.action[action]}
          </Badge>
          <span className="text-muted">{[t.kind[kind], t.source[source], ago(created)].join(" · ")}</span>
          {session && (
            <Link className="link" href={sessionPath(session)}>
              {t.session}
            </Link>
          )}
        </>
      }
      actions={
        <>
          <Act
            small
            look="quiet"
            icon={X}
            topic="memory"
            run={() => call(api.POST("/api/memory-candidates/{id}/reject", { params }))}
          >
            {t.reject}
          </Act>
          {text && (
            <Button small icon={Pencil} onClick={() => setRewording(true)}>
              {t.reword}
            </Button>
          )}
          <Act small look="primary" icon={Check} topic="memory" run={accept}>
            {t.accept}
          </Act>
        </>
      }
    >
      {reason && <p>{reason}</p>}
      <MemoryDiff diff={diff} />
      {rewording && (
        <Wording
          title={t.reword}
          action={t.accept}
          text={text}
          run={accept}
          onClose={() => setRewording(false)}
        />
      )}
    </Row>
  );
}

export function Candidates({ candidates, warnings }: ListCandidatesResponse) {
  return (
    <>
      <Warnings warnings={warnings} />
      {candidates.length > 0 ? (
        <Rows>
          {candidates.map((candidate) => (
            <Candidate key={candidate.id} candidate={candidate} />
          ))}
        </Rows>
      ) : (
        <Empty icon={Inbox} title={t.noCandidates}>
          {t.noCandidatesAbout}
        </Empty>
      )}
    </>
  );
}
