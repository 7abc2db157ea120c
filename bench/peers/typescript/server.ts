// get_time on the official TypeScript SDK: on stdio, or over HTTP on the port given.
import { McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";

const weekdays: string[] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const inputSchema = z.object({ timezone: z.string().optional() });
const outputSchema = z.object({ time: z.string(), weekday: z.string(), timezone: z.string() });

function newServer(): McpServer {
  const server = new McpServer({ name: "clock", version: "1" });
  server.registerTool("get_time", { description: "Get the current time.", inputSchema, outputSchema }, () => {
    const now = new Date();
    const reading = { time: now.toISOString(), weekday: weekdays[now.getUTCDay()], timezone: "UTC" };
    return { content: [{ type: "text", text: JSON.stringify(reading) }], structuredContent: reading };
  });
  return server;
}

const port: string | undefined = process.argv[2];
if (port === undefined) {
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
  serveStdio(newServer);
} else {
  const { createMcpHandler } = await import("@modelcontextprotocol/server");
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  const { createServer } = await import("node:http");
  createServer(toNodeHandler(createMcpHandler(newServer))).listen(Number(port), "127.0.0.1");
}
