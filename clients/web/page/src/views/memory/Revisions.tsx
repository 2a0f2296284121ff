import { useQuery } from "@tanstack/react-query";
import { History, Undo2 } from "lucide-react";
import { api, call } from "../../api/client";
import type { MemoryRevision } from "../../api/schema";
import { moment } from "../../text/units";
import { Empty, Loaded } from "../../ui";
import { Act } from "../parts/Act";
import { Warnings } from "../parts/Facts";
import { Portions } from "../parts/Portions";
import { useProject } from "../parts/Project";
import { Row, Rows } from "../parts/Rows";
import { MemoryDiff } from "./MemoryDiff";
import { t } from "./strings";

export function Revisions() {
  const query = useProject();
  const listed = useQuery({
    queryKey: ["memory", "history", query],
    queryFn: () => call(api.GET("/api/memory-revisions", { params: { query } })),
  });
  const row = ({ id, cause, time, diff }: MemoryRevision) => (
    <Row
      key={id}
      head={
        <>
          <span className="font-medium">{t.cause[cause]}</span>
          <span className="text-muted">{moment(time)}</span>
        </>
      }
      actions={
        <Act
          small
          icon={Undo2}
          topic="memory"
          run={() =>
            call(api.POST("/api/memory-revisions/{id}/roll-back", { params: { path: { id }, query } }))
          }
        >
          {t.rollBack}
        </Act>
      }
    >
      <MemoryDiff diff={diff} />
    </Row>
  );
  return (
    <Loaded query={listed}>
      {({ revisions, warnings }) => (
        <>
          <Warnings warnings={warnings} />
          {revisions.length > 0 ? (
            <Portions items={revisions} size={50}>
              {(shown) => <Rows>{shown.map(row)}</Rows>}
            </Portions>
          ) : (
            <Empty icon={History} title={t.noHistory}>
              {t.noHistoryAbout}
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}
