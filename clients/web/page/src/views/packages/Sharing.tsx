// A server as one archive: saving one, and making a draft of one.
import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, call } from "../../api/client";
import type { ExportMcpServerResponse } from "../../api/schema";
import { exact } from "../../text/clean";
import { bytes } from "../../text/units";
import { Button, Dialog, Loaded } from "../../ui";
import { Ask } from "../parts/Act";
import { Input } from "../parts/Fields";
import { useProject } from "../parts/Project";
import { type Arrival, mcpPath } from "./address";
import { base64Of, FileField } from "./FileField";
import { Sentences } from "./Listing";
import { t } from "./strings";

const LARGEST_ARCHIVE = 5 * 1024 * 1024;
/** A browser may ask where to save a file before it reads it. */
const KEPT_MS = 60_000;

function withFile({ archive = "", file_name, notes }: ExportMcpServerResponse) {
  const content = Uint8Array.from(atob(archive), (byte) => byte.charCodeAt(0));
  return { file: new File([content], file_name, { type: "application/gzip" }), notes };
}

function save(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** Says what the archive lacks before it is saved. */
export function Export({ name, onClose }: { name: string; onClose: () => void }) {
  const params = { path: { name }, query: useProject() };
  const packed = useQuery({
    queryKey: ["export", params],
    queryFn: async () => withFile(await call(api.POST("/api/mcp-servers/{name}/export", { params }))),
    staleTime: Infinity,
    gcTime: 0,
  });
  return (
    <Dialog title={t.exportNamed(name)} onClose={onClose}>
      <Loaded query={packed}>
        {({ file, notes }) => (
          <div className="flex flex-col gap-3">
            <p className="wrap-anywhere">
              <code>{exact(file.name)}</code> <span className="text-muted">{bytes(file.size)}</span>
            </p>
            {notes.length > 0 ? <Sentences sentences={notes} /> : <p>{t.nothingLeftOut}</p>}
            <Button
              autoFocus
              look="primary"
              icon={Download}
              className="mt-1 self-end"
              onClick={() => {
                save(file);
                onClose();
              }}
            >
              {t.download}
            </Button>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

/** Makes a draft of an archive, and goes to its review. */
export function Import({ onClose }: { onClose: () => void }) {
  const { directory } = useProject();
  const [file, setFile] = useState<File>();
  const [name, setName] = useState("");
  const run = async () => {
    const body = { archive: file && (await base64Of(file, LARGEST_ARCHIVE)), name: name.trim() };
    const { draft, notes } = await call(api.POST("/api/mcp-drafts", { body }));
    navigate<Arrival>(mcpPath({ directory, draft: draft?.name }), { state: { notes } });
  };
  return (
    <Ask title={t.importServer} action={t.import} topic="setup" run={run} onClose={onClose}>
      <p className="text-muted">{t.importAbout}</p>
      <FileField required label={t.archive} onChange={setFile} />
      <Input label={t.name} placeholder={t.archivesName} value={name} onChange={setName} />
    </Ask>
  );
}
