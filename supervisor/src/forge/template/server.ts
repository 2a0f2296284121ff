// Node runs this file as it is, so it may have types, but no enums or namespaces.
import { McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";

const BASE_URL = process.env.SAMPLE_URL ?? "https://api.example.com";

export function createServer(): McpServer {
  const server = new McpServer({ name: "{{name}}", version: "1.0.0" });

  server.registerTool(
    "sample",
    {
      description: "Describe one item. This shows how a tool is written: replace it.",
      inputSchema: z.object({ item: z.string().describe("The item's id, such as 42") }),
    },
    async ({ item }) => {
      const url = `${BASE_URL}/items/${encodeURIComponent(item)}`;
      const response = await fetch(url, { signal: AbortSignal.timeout(20_000) });
      // The caller sees the message of whatever is thrown.
      if (!response.ok) throw new Error(`The service answered ${response.status} for the item ${item}.`);
      return { content: [{ type: "text", text: await response.text() }] };
    },
  );

  return server;
}
