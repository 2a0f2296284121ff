import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronRight, File, FileSymlink, FileText, FolderOpen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, call } from "../../api/client";
import type { FileEntry } from "../../api/schema";
import { useParam } from "../../shell/address";
import { Empty, ErrorNote, Loaded } from "../../ui";
import { Portions } from "../parts/Portions";
import { rove } from "../parts/roving";
import { FileContent } from "./FileContent";
import { t } from "./strings";

interface Props {
  session: string;
  /** The files are those after this event. */
  seq: number;
}

function useFolder({ session, seq }: Props, path: string) {
  return useQuery({
    queryKey: ["files", session, seq, path],
    queryFn: () =>
      call(api.GET("/api/sessions/{session}/files", { params: { path: { session }, query: { seq, path } } })),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}

function Entry({ entry, ...at }: Props & { entry: FileEntry }) {
  const [chosen, choose] = useParam("file");
  const [open, setOpen] = useState(chosen.startsWith(`${entry.path}/`));
  const isFolder = entry.kind === "folder";
  const Icon = isFolder ? ChevronRight : entry.kind === "link" ? FileSymlink : File;
  return (
    <li>
      <button
        type="button"
        data-rove
        disabled={entry.kind === "left_out"}
        title={entry.kind === "left_out" ? t.leftOut : entry.path}
        aria-expanded={isFolder ? open : undefined}
        aria-current={chosen === entry.path}
        onClick={() => (isFolder ? setOpen(!open) : choose(chosen === entry.path ? "" : entry.path))}
        className="flex h-7 w-full items-center gap-1.5 rounded-md px-1.5 text-left hover:bg-hover disabled:text-muted aria-[current=true]:bg-accent-soft aria-[current=true]:text-accent"
      >
        <Icon className={`size-3.5 text-muted ${isFolder && open ? "rotate-90" : ""}`} />
        <span className="truncate">{entry.name}</span>
      </button>
      {isFolder && open && (
        <div className="ml-3 border-l pl-1">
          <Folder {...at} path={entry.path} />
        </div>
      )}
    </li>
  );
}

function Folder({ path, ...at }: Props & { path: string }) {
  const { data, error } = useFolder(at, path);
  if (!data) return error && <ErrorNote error={error} />;
  const note = data.truncated ? t.truncated : data.entries.length === 0 && t.emptyFolder;
  return (
    <>
      <Portions items={data.entries} size={200}>
        {(shown) => (
          <ul>
            {shown.map((entry) => (
              <Entry key={entry.path} entry={entry} {...at} />
            ))}
          </ul>
        )}
      </Portions>
      {note && <p className="p-1.5 text-muted">{note}</p>}
    </>
  );
}

/** A session's files as a checkpoint holds them. `children` are shown while none is chosen. */
export function FileBrowser({ children, ...at }: Props & { children?: ReactNode }) {
  const [path] = useParam("file");
  return (
    <Loaded query={useFolder(at, "")}>
      {({ checkpoint }) =>
        checkpoint === 0 ? (
          <Empty icon={FolderOpen} title={t.none}>
            {t.noneAbout}
          </Empty>
        ) : (
          <div className="@container flex min-h-0 min-w-0 flex-1">
            <div className="flex min-w-0 flex-1 flex-col @lg:flex-row">
              <nav
                aria-label={t.files}
                onKeyDown={rove}
                className="max-h-2/5 shrink-0 overflow-y-auto border-b p-2 @lg:max-h-none @lg:w-44 @lg:border-r @lg:border-b-0 @3xl:w-64"
              >
                <Folder {...at} path="" />
              </nav>
              {path ? (
                <FileContent key={path} session={at.session} seq={checkpoint} path={path} />
              ) : (
                (children ?? <Empty icon={FileText} title={t.choose} />)
              )}
            </div>
          </div>
        )
      }
    </Loaded>
  );
}
