import { Trash2 } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui";
import { Ask } from "../parts/Act";
import { t } from "./strings";

export function Remove({ name, run }: { name: string; run: () => Promise<unknown> }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton small icon={Trash2} label={t.removeNamed(name)} onClick={() => setAsking(true)} />
      {asking && (
        <Ask
          danger
          title={t.removeNamed(name)}
          action={t.remove}
          topic="setup"
          run={run}
          onClose={() => setAsking(false)}
        >
          <p>{t.removeAbout}</p>
        </Ask>
      )}
    </>
  );
}
