// Usage: signin.mjs CHROMIUM SERVER ISSUER SCREENSHOT-FOLDER
// Runs a real OpenID Connect provider at ISSUER, and connects a client through it.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";
import { chromium } from "playwright-core";

const [executablePath, server, issuer, folder] = process.argv.slice(2);
const people = {
  ana: { email: "ana@example.com", email_verified: true, groups: ["support"] },
  bo: { email: "bo@example.com", email_verified: true },
  eve: { email: "eve@example.com", email_verified: false },
};
new Provider(issuer, {
  clients: [{ client_id: "miniclaw", client_secret: "the-providers-secret", redirect_uris: [server + "/sso/callback"] }],
  claims: { email: ["email", "email_verified"], groups: ["groups"], profile: ["name"] },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
}).listen(new URL(issuer).port, "127.0.0.1");

const app = createServer((_, response) => response.end("Back in the app")).listen(0, "127.0.0.1");
await new Promise((listening) => app.on("listening", listening));
const redirect = `http://127.0.0.1:${app.address().port}/callback`;
const post = async (path, body, headers) => (await fetch(server + path, { method: "POST", body, headers })).json();
const { client_id } = await post("/oauth/register", JSON.stringify({ client_name: "Help Desk", redirect_uris: [redirect] }));
const verifier = "v".repeat(43);
const consent = `${server}/oauth/authorize?` + new URLSearchParams({
  response_type: "code", client_id, redirect_uri: redirect, resource: server + "/mcp",
  code_challenge: createHash("sha256").update(verifier).digest("base64url"), code_challenge_method: "S256",
});

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });

async function signIn(name) {
  const page = await browser.newPage({ viewport: { width: 900, height: 600 } });
  page.setDefaultTimeout(15000);
  await page.route(/fonts\.googleapis/, (route) => route.abort()); // the provider's own pages ask for a font
  await page.goto(consent);
  await page.screenshot({ path: `${folder}/signin.png` });
  await page.getByRole("link", { name: "Sign in with localhost" }).click();
  await page.locator("[name=login]").fill(name);
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  return page;
}

async function addNoteAs(name) {
  const page = await signIn(name);
  await page.getByText(`Let “Help Desk” act as ${name}@example.com?`).waitFor();
  await page.screenshot({ path: `${folder}/consent.png` });
  await page.getByRole("button", { name: "Allow" }).click();
  await page.getByText("Back in the app").waitFor();
  const code = new URL(page.url()).searchParams.get("code");
  const tokens = await post("/oauth/token",
    new URLSearchParams({ grant_type: "authorization_code", client_id, code, code_verifier: verifier, redirect_uri: redirect }));
  const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "add_note", arguments: { content: "hello" } } };
  const reply = await post("/mcp", JSON.stringify(call),
    { Authorization: "Bearer " + tokens.access_token, "Content-Type": "application/json" });
  return reply.result.content[0].text;
}

assert.match(await addNoteAs("ana"), /"id":1/);
assert.match(await addNoteAs("bo"), /may only read/);
await (await signIn("eve")).getByText("has not verified the address eve@example.com").waitFor();
await browser.close();
process.exit(0);
