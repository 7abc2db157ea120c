// Usage: calls.mjs '[["TOOL", {ARGUMENTS}], …]'
// It prints the names of the listed tools, each question that it says yes to, and each result.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const client = new Client({ name: "interop", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler("elicitation/create", (request) => {
  console.log(`asked: ${request.params.message}`);
  return { action: "accept", content: {} };
});
await client.connect(new StdioClientTransport({ command: "miniclaw", args: ["serve"] }));

console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
for (const [name, args] of JSON.parse(process.argv[2])) {
  const result = await client.callTool({ name, arguments: args });
  console.log(`${result.isError ? "failed" : "ok"}: ${result.content[0].text}`);
}
await client.close();
