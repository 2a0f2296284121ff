import { Folder } from "lucide-react";
import { useId, useState } from "react";
import { useMayChange } from "../../api/unattended";
import { Composer } from "../composer/Composer";
import { useClient } from "../parts/Project";
import { useFamilies } from "./families";
import { SessionList } from "./SessionList";
import { t } from "./strings";

const HEADING = "mb-4 text-xl font-semibold tracking-tight md:text-2xl";

function NewSession() {
  const { directory: started, home } = useClient() ?? {};
  const [chosen, choose] = useState("");
  const [worktree, setWorktree] = useState(false);
  const list = useId();
  const folders = new Set(useFamilies()?.map(({ head }) => head.checkout || head.workspace));
  return (
    <>
      <h1 className={HEADING}>{t.heading}</h1>
      {started !== undefined && <Composer directory={chosen || started} worktree={worktree} />}
      <div className="mt-2 mb-10 flex items-center gap-3 px-1.5 text-xs text-muted">
        <label className="flex h-7 min-w-0 flex-1 items-center gap-2 rounded-md px-2 focus-within:bg-hover hover:bg-hover">
          <Folder className="size-3.5" />
          <input
            key={started}
            list={list}
            aria-label={t.folder}
            spellCheck={false}
            defaultValue={started}
            placeholder={started}
            onBlur={(event) => choose(event.target.value.trim())}
            className="h-full w-0 flex-1 truncate outline-none focus:text-ink"
          />
        </label>
        <datalist id={list}>
          {[...folders]
            .filter((folder) => !folder.startsWith(`${home}/`))
            .map((folder) => (
              <option key={folder} value={folder} />
            ))}
        </datalist>
        <label title={t.worktreeAbout} className="flex h-7 shrink-0 cursor-pointer items-center gap-1.5">
          <input type="checkbox" checked={worktree} onChange={(event) => setWorktree(event.target.checked)} />
          {t.worktree}
        </label>
      </div>
    </>
  );
}

export function Home() {
  return (
    <div className="relative min-h-0 flex-1 overflow-y-auto">
      <div className="mx-auto flex max-w-204 flex-col px-4 pt-6 pb-10 md:px-6 md:pt-[11vh]">
        {useMayChange() ? <NewSession /> : <h1 className={HEADING}>{t.title}</h1>}
        <SessionList />
      </div>
    </div>
  );
}
