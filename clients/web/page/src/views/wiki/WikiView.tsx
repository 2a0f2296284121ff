import { useQuery } from "@tanstack/react-query";
import { BookOpen } from "lucide-react";
import { useEffect, useMemo } from "react";
import { api, call, queries } from "../../api/client";
import type { ListWikiPagesResponse, WikiPage } from "../../api/schema";
import { useSessions } from "../../api/sessions";
import { useParam } from "../../shell/address";
import { Empty, Loaded, Page } from "../../ui";
import { Paths } from "../parts/Facts";
import { Fold } from "../parts/Fold";
import { ProjectPicker, useProject } from "../parts/Project";
import { Article } from "./Article";
import { INDEX, isWritten } from "./links";
import { PageList } from "./PageList";
import { Results } from "./Results";
import { t } from "./strings";
import { Build, Update } from "./Writing";

const indexIn = (folder: string): WikiPage => ({
  name: INDEX,
  path: `${folder}/${INDEX}.md`,
  title: t.index,
  about: "",
  state: "current",
  edited: false,
  changes: [],
  faults: [],
});

function Wiki({ folder, pages, uncovered }: ListWikiPagesResponse) {
  const [words, setWords] = useParam("search");
  const all = useMemo(() => [indexIn(folder), ...pages], [folder, pages]);
  const written = useMemo(() => all.filter(isWritten), [all]);
  const [chosen] = useParam("page");
  // The list does what the index does, so the first page comes first.
  const name = written.find((page) => page.name === chosen)?.name ?? written[1]?.name ?? INDEX;
  const isSearching = /[\p{L}\p{N}]/u.test(words);
  return (
    <div className="flex gap-x-8 gap-y-4 max-lg:flex-col lg:items-start">
      <div className="flex shrink-0 flex-col gap-2 max-lg:border-b max-lg:pb-3 lg:sticky lg:top-4 lg:max-h-[85dvh] lg:w-56">
        <input
          type="search"
          aria-label={t.search}
          placeholder={t.search}
          value={words}
          onChange={({ target }) => setWords(target.value)}
          className="field shrink-0"
        />
        <PageList pages={all} open={isSearching ? undefined : name} />
        {uncovered.length > 0 && (
          <Fold summary={<span className="text-xs text-muted">{t.uncovered(uncovered.length)}</span>}>
            <Paths paths={uncovered} />
          </Fold>
        )}
      </div>
      <div className="min-w-0 flex-1">
        {isSearching ? <Results words={words.trim()} pages={all} /> : <Article name={name} pages={written} />}
      </div>
    </div>
  );
}

/** No stream tells of the wiki's files, but turns write them: it is read anew when one starts or ends. */
function useRefreshing(): void {
  const atWork = [...(useSessions()?.values() ?? [])].filter(
    ({ state, parent }) => state === "running" && !parent,
  ).length;
  useEffect(() => void queries.invalidateQueries({ queryKey: ["wiki"] }, { cancelRefetch: false }), [atWork]);
}

export default function WikiView() {
  const params = { query: useProject() };
  const listed = useQuery({
    queryKey: ["wiki", "pages", params],
    queryFn: () => call(api.GET("/api/wiki/pages", { params })),
  });
  useRefreshing();
  const pages = listed.data?.pages ?? [];
  const actions = (
    <>
      <ProjectPicker />
      {pages.length > 0 && <Build />}
      {pages.some(({ state }) => state !== "manual") && (
        <Update isDue={pages.some(({ state }) => ["stale", "missing", "dropped"].includes(state))} />
      )}
    </>
  );
  return (
    <Page title={t.title} about={t.about} actions={actions}>
      <Loaded query={listed}>
        {(wiki) =>
          wiki.pages.length > 0 ? (
            <Wiki {...wiki} />
          ) : (
            <Empty icon={BookOpen} title={t.none} action={<Build isFirst />}>
              {t.noneAbout(wiki.folder)}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
