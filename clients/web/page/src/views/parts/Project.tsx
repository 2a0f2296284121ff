import { useQuery } from "@tanstack/react-query";
import { Folder } from "lucide-react";
import { api, call } from "../../api/client";
import { useSessions } from "../../api/sessions";
import { useParam } from "../../shell/address";
import { basename } from "../../text/units";
import { t } from "./strings";

export const useClient = () =>
  useQuery({ queryKey: ["client"], queryFn: () => call(api.GET("/api/client")), staleTime: Infinity }).data;

/** The query that aims a request at the chosen project. With none chosen, that is where the server started. */
export function useProject(): { directory?: string } {
  return { directory: useParam("project")[0] || undefined };
}

/** Chooses among the projects that have sessions. */
export function ProjectPicker() {
  const [project, setProject] = useParam("project");
  const { directory: start, home } = useClient() ?? {};
  const tops = [...(useSessions()?.values() ?? [])].filter((session) => !session.parent);
  const others = new Set([project, ...tops.map((session) => session.checkout || session.workspace)]);
  if (!start) return null;
  // Those in stell's own folder are where scenarios were played.
  const isProject = (folder: string) => folder && folder !== start && !folder.startsWith(`${home}/`);
  const folders = [start, ...[...others].filter(isProject).sort()];
  const isAmbiguous = (folder: string) =>
    folders.some((other) => other !== folder && basename(other) === basename(folder));
  return (
    <span className="relative flex items-center">
      <Folder className="pointer-events-none absolute left-2.5 text-muted" />
      <select
        aria-label={t.project}
        title={project || start}
        className="field max-w-56 pl-7"
        value={project || start}
        onChange={({ target }) => setProject(target.value === start ? "" : target.value)}
      >
        {folders.map((folder) => (
          <option key={folder} value={folder}>
            {isAmbiguous(folder) ? folder : basename(folder)}
          </option>
        ))}
      </select>
    </span>
  );
}
