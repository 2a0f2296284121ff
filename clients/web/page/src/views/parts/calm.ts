import { useContext, useEffect, useState } from "react";
import { type Tree, TreeContext } from "../../api/tree";
import { throttled } from "../../cell";

const REDRAW_MS = 250;

/** The open tree's logs, for a view that is too large to draw with every batch of events. */
export function useCalmLogs(): Tree["logs"] {
  const { tree } = useContext(TreeContext);
  const [logs, setLogs] = useState(tree.get().logs);
  useEffect(() => {
    const update = throttled(REDRAW_MS, () => setLogs(tree.get().logs));
    update();
    return tree.subscribe(update);
  }, [tree]);
  return logs;
}
