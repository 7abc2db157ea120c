// Usage: console.mjs CHROMIUM SIGN-IN-LINK SCREENSHOT-FOLDER
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chromium } from "playwright-core";

const [executablePath, link, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
page.setDefaultTimeout(15000);
const origin = new URL(link).origin;
const trouble = [];
page.on("console", (message) => message.type() === "error" && !message.text().includes("status of 4") && trouble.push(message.text()));
page.on("pageerror", (error) => trouble.push(error.message));
page.on("dialog", (dialog) => trouble.push("a script ran: " + dialog.message()));
page.on("request", (request) => request.url().startsWith(origin) || trouble.push("loaded " + request.url()));
const shot = (name) => page.screenshot({ path: `${folder}/${name}.png` });
const sees = (text) => page.getByText(text).first().waitFor();
const click = (name) => page.getByRole("button", { name, exact: true }).first().click();
const open = (name) => page.getByRole("link", { name, exact: true }).first().click();
const miniclaw = (...args) => spawnSync("miniclaw", args, { encoding: "utf8" });

await page.goto(origin);
await sees("Paste your sign-in key");
await page.goto(link);
await shot("tools");

// From the search to a result, by keyboard alone.
await page.keyboard.press("/");
await page.keyboard.type("calculator");
await page.getByText("add_todo").waitFor({ state: "detached" });
await page.keyboard.press("Tab");
await page.keyboard.press("Enter");
await page.getByLabel("expr").fill("2^64 + 1");
await page.keyboard.press("Enter");
await sees("18446744073709551617");
await sees("miniclaw call calculator expr='2^64 + 1'");
await shot("tool");

await open("Todos");
await sees("Nothing here");
await page.getByLabel("New todo").fill("提交项目报告");
await page.getByLabel("Deadline").fill("2030-02-30");
await click("Add");
await page.getByRole("alert").waitFor();
await page.getByLabel("Deadline").fill("2030-03-04");
await click("Add");
await sees("Monday 2030-03-04");
await open("Edit");
await page.getByLabel("Priority").selectOption("high");
await click("Save");
await page.locator(".badge.high").waitFor();
miniclaw("call", "add_todo", "content=Оплатить аренду", "deadline=2025-01-31", "repeat=monthly");
await page.reload();
await click("Complete todo 2");
await sees("2025-02-28");
await shot("todos");

const markup = `<img src=x onerror=alert(1)></textarea><script>alert(2)</script>`;
await open("Notes");
await page.getByLabel("New note").fill("\n" + markup);
await page.getByLabel("Tags").fill(`go，"学习"`);
await click("Add");
await open("Open");
assert.equal(await page.getByLabel("Note 1").inputValue(), "\n" + markup);
await page.getByLabel("Note 1").fill("Python 3.12 支持了 type 语句");
await click("Save");
await page.getByLabel("Search notes").fill("absent");
await sees("No note matches");
await page.getByLabel("Search notes").fill("语句");
await sees("Python 3.12");
await click("Delete");
await sees("Allow delete_note?");
await click("Yes, run it");
await sees("No note matches");

await open("Runs");
await sees("No workflow has run yet");
miniclaw("run", "weekly_review");
await sees("Note that 2 todos are open?");
await shot("runs");
await click("Approve");
await sees(`"excerpt":"2 todos are open"`);
await shot("run");

// Calls, denials and questions from other processes appear without a reload.
await open("Activity");
await page.getByRole("row", { name: "delete_note" }).getByRole("button", { name: "Undo" }).click();
await sees("undo delete_note");
await click("Yes, run it");
await sees("undone");
miniclaw("call", "search_notes", "keyword=报告");
miniclaw("call", "read_file", "path=/etc/hosts");
spawnSync("miniclaw-guard", { input: JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "Bash", cwd: "/home/dev/shop", tool_input: { command: "git push --force" } }) });
assert.equal(miniclaw("call", "delete_note", "note_id=1").status, 1);
await page.mouse.move(0, 0);
await sees("Allow delete_note?");
await sees("guard");
await shot("activity");
await page.emulateMedia({ colorScheme: "dark" });
await shot("activity-dark");
await click("Approve");
await page.getByText("Allow delete_note?").waitFor({ state: "detached" });
assert.equal(miniclaw("call", "delete_note", "note_id=1").status, 0);
await page.getByLabel("Outcome").selectOption("refused");
await page.getByText("add_todo").first().waitFor({ state: "detached" });

await page.setViewportSize({ width: 375, height: 720 });
for (const path of ["", "tools/add_todo", "activity", "todos", "notes", "runs"]) {
  await page.goto(`${origin}/${path}`);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `/${path} is too wide for a phone`);
  await shot("phone-" + (path.replace("/", "-") || "tools"));
}
await click("Sign out");
await sees("Paste your sign-in key");
assert.deepEqual(trouble, []);
await browser.close();
