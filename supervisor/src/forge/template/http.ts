import * as http from "node:http";
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { createServer } from "./server.ts";

const handle = toNodeHandler(createMcpHandler(createServer));
const guards = [localhostHostValidation(), localhostOriginValidation()];

http
  .createServer((request, response) => {
    if (guards.every((admits) => admits(request, response))) void handle(request, response);
  })
  .listen(Number(process.env.PORT ?? 8000), "127.0.0.1");
