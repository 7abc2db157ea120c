// What the console's tests share. Each is run as: node FILE CHROMIUM SCREENSHOT-FOLDER
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chromium } from "playwright-core";

const [executablePath, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const trouble = [];

export const miniclaw = (...args) => spawnSync("miniclaw", args, { encoding: "utf8", maxBuffer: 1 << 26 });
export const json = (...args) => JSON.parse(miniclaw(...args, "--json").stdout);
export const ownersLink = () => miniclaw("console").stdout.trim();
export const origin = new URL(ownersLink()).origin;
export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

/** Tells the guard of a coding agent's call. Nothing runs it. */
export function hook(event, tool_name, tool_input, tool_use_id = "1") {
  const input = JSON.stringify({ hook_event_name: event, session_id: "s", cwd: process.cwd(), tool_name, tool_input, tool_use_id });
  return spawnSync("miniclaw-guard", { input, encoding: "utf8" });
}

/** Returns a member's sign-in key and token. */
export function member(name, ...flags) {
  const made = miniclaw("token", "create", name, ...flags);
  return { key: made.stderr.match(/Sign-in key: (\S+)/)[1], token: made.stdout.trim() };
}

/** Returns a page in a browser of its own, with a few ways to use it. */
export async function visitor(options = {}) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 760 }, ignoreHTTPSErrors: true, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(20000);
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().includes("Failed to load resource")) trouble.push(message.text());
  });
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push("a script ran: " + dialog.message()));
  page.on("request", (request) => {
    if (!["127.0.0.1", "localhost"].includes(new URL(request.url()).hostname)) trouble.push("loaded " + request.url());
  });
  const button = (name) => page.getByRole("button", { name, exact: true }).first();
  return {
    page,
    button,
    go: (path) => page.goto(origin + path),
    click: (name) => button(name).click(),
    open: (name) => page.getByRole("link", { name, exact: true }).first().click(),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    misses: (text) => page.getByText(text).first().waitFor({ state: "detached" }),
    field: (label) => page.getByLabel(label).first(),
    shot: (name) => page.screenshot({ path: `${folder}/${name}.png`, animations: "disabled" }),
    async signIn(key) {
      await page.getByLabel("Sign-in key").fill(key);
      await button("Sign in").click();
    },
  };
}

/** Returns the owner's browser, signed in. */
export async function owner(options) {
  const who = await visitor(options);
  await who.page.goto(ownersLink());
  return who;
}

/** Runs each case, in order, and ends the program. */
export async function run(cases) {
  let failed = false;
  for (const [name, test] of Object.entries(cases)) {
    await test().catch((error) => {
      failed = true;
      console.error(`FAILED: ${name}\n${error.stack}\n`);
    });
    for (const context of browser.contexts()) await context.close();
  }
  assert.deepEqual(trouble, []);
  await browser.close();
  process.exit(failed ? 1 : 0);
}
