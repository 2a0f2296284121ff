import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useCell } from "../../cell";
import { dark } from "../../shell/theme";
import { Code, Loading } from "../../ui";
import { Fold } from "../parts/Fold";
import { t } from "./strings";

/** A wide diagram shrinks to this share of its size, and then scrolls. */
const SMALLEST = 0.6;

export function Diagram({ source }: { source: string }) {
  const isDark = useCell(dark);
  const [broken, setBroken] = useState<string>();
  const { data, error } = useQuery({
    queryKey: ["diagram", source, isDark],
    queryFn: async () => (await import("./mermaid")).draw(source, isDark),
    staleTime: Infinity,
  });
  if (error || (data && data.address === broken))
    return (
      <figure className="space-y-1">
        <Code text={source} />
        <figcaption className="text-xs text-muted">
          {t.notDrawn} {error?.message.split("\n")[0]}
        </figcaption>
      </figure>
    );
  if (!data) return <Loading />;
  const { address, width, height } = data;
  return (
    <figure className="space-y-1.5 text-sm">
      <div tabIndex={0} className="overflow-x-auto rounded-lg border p-3">
        <img
          src={address}
          alt={t.diagram}
          width={width}
          height={height}
          style={{ minWidth: width * SMALLEST }}
          onError={() => setBroken(address)}
          className="mx-auto"
        />
      </div>
      <Fold summary={<span className="text-xs text-muted">{t.source}</span>}>
        <Code text={source} />
      </Fold>
    </figure>
  );
}
