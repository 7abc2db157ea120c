// Usage: client.mjs stdio|URL legacy|auto
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [target, mode] = process.argv.slice(2);
const client = new Client({ name: "interop", version: "1" }, { capabilities: { elicitation: {} }, versionNegotiation: { mode } });
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));
await client.connect(
  target === "stdio"
    ? new StdioClientTransport({ command: "miniclaw", args: ["serve"] })
    : new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${process.env.TOKEN}` } } }),
);
const show = (value) => (console.log(JSON.stringify(value)), value);
const call = async (name, args) => show(await client.callTool({ name, arguments: args }));

show(client.getNegotiatedProtocolVersion());
show((await client.listTools()).tools.map((tool) => tool.name));
const { id } = (await call("add_note", { content: "周五提交项目报告" })).structuredContent;
await call("search_notes", { keyword: "报" });
await call("list_todos", {});
await call("calculator", { expr: "2^64" });
await call("delete_todo", { todo_id: 999 });
show(await client.readResource({ uri: `notes://${id}` }));
show(await client.getPrompt({ name: "daily_review" }));
await call("delete_note", { note_id: id });
await client.close();
