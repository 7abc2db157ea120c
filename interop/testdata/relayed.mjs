// Usage: relayed.mjs legacy|auto
// It uses all that the reference server "everything" has beside plain tools, and prints what comes.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const mode = process.argv[2] === "auto" ? "auto" : "legacy";
const client = new Client(
  { name: "interop", version: "1" },
  { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
);
client.setRequestHandler("elicitation/create", (request) => {
  console.log(`asked: ${request.params.message}`);
  return { action: "accept", content: { name: "Mei" } };
});
await client.connect(new StdioClientTransport({ command: "miniclaw", args: ["serve"] }));

/** @param {unknown} value */
const show = (value) => console.log(JSON.stringify(value));
show(client.getNegotiatedProtocolVersion());
show(client.getInstructions());
show((await client.listTools()).tools.find((tool) => tool.name === "mcp__everything__get-structured-content"));
show(await client.callTool({ name: "mcp__everything__get-structured-content", arguments: { location: "Chicago" } }));

const { resources } = await client.listResources();
show(await client.readResource({ uri: resources.find((resource) => resource.uri.startsWith("mcp:"))?.uri ?? "" }));
const { content } = await client.callTool({ name: "mcp__everything__get-resource-links", arguments: { count: 2 } });
for (const link of content) {
  if (link.type === "resource_link") {
    show(await client.readResource({ uri: link.uri }));
  }
}

show(await client.listPrompts());
show(await client.getPrompt({ name: "mcp__everything__args-prompt", arguments: { city: "Ufa" } }));
await client.callTool(
  { name: "mcp__everything__trigger-long-running-operation", arguments: { duration: 1, steps: 3 } },
  { onprogress: show },
);
show(await client.callTool({ name: "mcp__everything__trigger-elicitation-request" }));
await client.close();
