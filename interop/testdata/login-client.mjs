// The client that the conformance suite's auth scenarios start, with the server's URL as
// its argument. It does what a user would: add the server, call a tool, and sign in again
// when a call says so. The suite's sign-in page redirects at once, so fetch is its browser.
import { spawnSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const url = process.argv[2];
if (process.env.BROWSER) {
  await fetch(url);
  process.exit();
}

const env = {
  ...process.env,
  MINICLAW_HOME: mkdtempSync(join(homedir(), "scenario")),
  BROWSER: `node ${import.meta.filename}`,
};

/** @param {string[]} args */
function miniclaw(...args) {
  const result = spawnSync("miniclaw", args, { env, encoding: "utf8" });
  console.error(result.stdout, result.stderr);
  return result;
}

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const flags = [];
if (context.client_id) {
  flags.push("--client-id", context.client_id, "--client-secret", context.client_secret);
}
if (process.env.MCP_CONFORMANCE_SCENARIO === "auth/basic-cimd") {
  flags.push("--client-id", "https://conformance-test.local/client-metadata.json");
}
if (miniclaw("add", "suite", url, ...flags).status !== 0) {
  process.exit(1);
}

let call = miniclaw("call", "mcp__suite__test-tool");
if (call.stderr.includes("needs a login")) {
  miniclaw("login", "suite");
  call = miniclaw("call", "mcp__suite__test-tool");
}
process.exit(call.status);
