/** Set-up's list of MCP servers, or the review of one of its drafts. */
export function mcpPath({ directory, draft }: { directory?: string; draft?: string }): string {
  const query = new URLSearchParams({ tab: "mcp" });
  if (directory) query.set("project", directory);
  if (draft) query.set("draft", draft);
  return `/setup?${query}`;
}

/** What a draft's review is told by the view that leads to it. */
export interface Arrival {
  /** What the import has left out. */
  notes?: string[];
}
