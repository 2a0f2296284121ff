import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Brain, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { Memory } from "../../api/schema";
import { ago } from "../../text/units";
import { Badge, Empty, IconButton, Loaded } from "../../ui";
import { Act } from "../parts/Act";
import { Warnings } from "../parts/Facts";
import { Portions } from "../parts/Portions";
import { useProject } from "../parts/Project";
import { Row, Rows } from "../parts/Rows";
import { t } from "./strings";
import { Wording } from "./Wording";

function Note({ memory: { id, kind, text, file, updated } }: { memory: Memory }) {
  const params = { path: { id }, query: useProject() };
  const [editing, setEditing] = useState(false);
  const save = (text: string) => call(api.PATCH("/api/memories/{id}", { params, body: { text } }));
  return (
    <Row
      head={
        <>
          <Badge title={file}>{t.kind[kind]}</Badge>
          <span className="text-muted">{ago(updated)}</span>
        </>
      }
      actions={
        <>
          <IconButton small icon={Pencil} label={t.edit} onClick={() => setEditing(true)} />
          <Act
            small
            look="quiet"
            icon={Trash2}
            aria-label={t.forget}
            title={t.forget}
            topic="memory"
            run={() => call(api.DELETE("/api/memories/{id}", { params }))}
          />
        </>
      }
    >
      <p className="text-base whitespace-pre-wrap">{text}</p>
      {editing && (
        <Wording title={id} action={t.save} text={text} run={save} onClose={() => setEditing(false)} />
      )}
    </Row>
  );
}

export function Memories() {
  const [search, setSearch] = useState("");
  const query = { ...useProject(), query: search.trim() };
  const found = useQuery({
    queryKey: ["memory", "list", query],
    queryFn: ({ signal }) => call(api.GET("/api/memories", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <input
        type="search"
        aria-label={t.search}
        placeholder={t.search}
        className="field"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <Loaded query={found}>
        {({ memories, warnings }) => (
          <>
            <Warnings warnings={warnings} />
            {memories.length > 0 ? (
              <Portions items={memories} size={100}>
                {(shown) => (
                  <Rows>
                    {shown.map((memory) => (
                      <Note key={memory.id} memory={memory} />
                    ))}
                  </Rows>
                )}
              </Portions>
            ) : (
              <Empty icon={Brain} title={query.query ? t.noMatch : t.noMemories}>
                {!query.query && t.noMemoriesAbout}
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
