import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, call } from "../../api/client";
import { lineage, sessions } from "../../api/sessions";
import { type Family, useFamilies } from "./families";

const TYPING_MS = 150;

/** The top sessions whose title or id holds these words, or in which they were said. */
export function useSearch(words: string): { found?: Family[]; error: Error | null } {
  const query = words.trim();
  const { data: said, error } = useQuery({
    queryKey: ["session search", query],
    queryFn: async ({ signal }) => {
      await new Promise((resolve) => setTimeout(resolve, TYPING_MS));
      const listed = await call(api.GET("/api/sessions", { params: { query: { query } }, signal }));
      return listed.sessions.map(({ id }) => lineage(sessions.get(), id).at(-1)?.id);
    },
    enabled: query !== "",
    placeholderData: keepPreviousData,
  });
  const [tops, wanted] = [new Set(said), query.toLowerCase()];
  const fits = ({ head }: Family) =>
    tops.has(head.id) || head.id.startsWith(wanted) || head.title.toLowerCase().includes(wanted);
  return { found: useFamilies()?.filter(fits), error };
}
