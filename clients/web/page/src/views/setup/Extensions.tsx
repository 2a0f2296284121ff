import { Blocks } from "lucide-react";
import type { Extension, SkippedFile } from "../../api/schema";
import { Badge, Empty } from "../../ui";
import { Row, Rows } from "../parts/Rows";
import { t } from "./strings";

export function None({ of }: { of: keyof typeof t.none }) {
  return (
    <Empty icon={Blocks} title={t.none[of]}>
      {t.how[of]}
    </Empty>
  );
}

export function TrustBadge({ needsTrust }: { needsTrust: boolean }) {
  return needsTrust ? <Badge tone="warn">{t.needsTrust}</Badge> : <Badge tone="good">{t.active}</Badge>;
}

export const FilePath = ({ path }: { path: string }) =>
  path && <p className="font-mono text-xs text-muted">{path}</p>;

export function Extensions({
  of,
  extensions,
}: {
  of: "skills" | "agents" | "hooks";
  extensions: Extension[];
}) {
  if (extensions.length === 0) return <None of={of} />;
  return (
    <Rows>
      {extensions.map(({ name, description, origin, file, state, note }, at) => (
        <Row
          key={at}
          head={
            <>
              <span className="font-semibold">{name}</span>
              <Badge>{t.origin[origin] ?? origin}</Badge>
            </>
          }
          actions={<TrustBadge needsTrust={state === "needs_trust"} />}
        >
          <p className={of === "hooks" ? "font-mono text-xs" : ""}>{description}</p>
          {note && <p className="text-warn">{note}</p>}
          <FilePath path={file} />
        </Row>
      ))}
    </Rows>
  );
}

export function Skipped({ files }: { files: SkippedFile[] }) {
  if (files.length === 0) return null;
  return (
    <section>
      <h2 className="mb-2 font-semibold">{t.skipped}</h2>
      <Rows>
        {files.map(({ file, reason, severity }, at) => (
          <Row
            key={at}
            head={reason}
            actions={
              <Badge tone={severity === "error" ? "bad" : severity === "warning" ? "warn" : "neutral"}>
                {t.severity[severity]}
              </Badge>
            }
          >
            <FilePath path={file} />
          </Row>
        ))}
      </Rows>
    </section>
  );
}
