import type { WikiCitation, WikiPage } from "../../api/schema";

export const INDEX = "README";

export type Target = { page: string; section: string } | { citation: WikiCitation };

/** What a page's links may lead to. */
export interface Surroundings {
  /** The page's own path in the workspace. */
  path: string;
  pages: readonly Pick<WikiPage, "name" | "path">[];
  citations: readonly WikiCitation[];
}

export const isWritten = ({ state }: WikiPage): boolean => state !== "missing" && state !== "deleted";

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The page or the lines that a link names, if the wiki knows them. */
export function targetOf(link: string, { path, pages, citations }: Surroundings): Target | undefined {
  const citation = citations.find((known) => unescaped(known.link) === unescaped(link));
  if (citation) return { citation };
  if (/^([a-z][a-z\d+.-]*:|\/\/)/i.test(link)) return;
  const [file = "", section = ""] = link.split("#").map(unescaped);
  const parts = file.startsWith("/") ? [] : path.split("/").slice(0, file ? -1 : undefined);
  for (const part of file.split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  const page = pages.find((known) => known.path === parts.join("/"));
  return page && { page: page.name, section };
}

/** The address of a page in the wiki of `directory`, or of the project in which the server started. */
export function wikiPath(directory: string | undefined, page: string, section = ""): string {
  const fields = Object.entries({ project: directory ?? "", page, section }).filter(([, value]) => value);
  return `/wiki?${new URLSearchParams(fields)}`;
}
