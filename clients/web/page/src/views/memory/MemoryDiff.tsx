import { useMemo } from "react";
import { Lines } from "../diff/Lines";
import { readPatch } from "../diff/patch";

export function MemoryDiff({ diff }: { diff: string }) {
  const files = useMemo(() => readPatch(diff), [diff]);
  return files.map(({ path, lines }, at) => (
    <div key={at} className="mt-1 overflow-clip rounded-lg border">
      <p className="border-b bg-sunken px-3 py-1 font-mono text-xs text-muted">{path}</p>
      <Lines prose lines={lines} />
    </div>
  ));
}
