// Uses each page as a new user would, and then looks at all of them by keyboard, on a phone and in the dark.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hook, json, member, miniclaw, origin, owner, run, visitor } from "./browser.mjs";

const ana = member("ana", "--tools", "refund,note");
const mei = member("mei");
const callAs = (token, name, args) => fetch(origin + "/mcp", {
  method: "POST",
  headers: { Authorization: "Bearer " + token, "Content-Type": "application/json" },
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
}).then((reply) => reply.text());
const phone = { viewport: { width: 375, height: 720 }, hasTouch: true };

await run({
  async "a tool is found and run by keyboard alone"() {
    const { page, sees, misses, field, shot } = await owner();
    await page.keyboard.press("/");
    await page.keyboard.type("calculator");
    await misses("add_todo");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await field("expr").fill("2^64 + 1");
    await page.keyboard.press("Enter");
    await sees("18446744073709551617");
    await sees("miniclaw call calculator expr='2^64 + 1'");
    await shot("tool-result");
  },

  async "todos are added, edited and completed"() {
    const { page, open, sees, click, field } = await owner();
    await open("Todos");
    await field("New todo").fill("提交项目报告");
    await field("Deadline").fill("2030-02-30");
    await click("Add");
    await page.getByRole("alert").waitFor();
    await field("Deadline").fill("2030-03-04");
    await click("Add");
    await sees("Monday 2030-03-04");
    assert.equal(await field("New todo").inputValue(), "");
    await open("Edit");
    await field("Priority").selectOption("high");
    await click("Save");
    await page.locator(".badge.high").waitFor();
    miniclaw("call", "add_todo", "content=Оплатить аренду", "deadline=2025-01-31", "repeat=monthly");
    await page.reload();
    await click("Complete todo 2");
    await sees("2025-02-28");
  },

  async "a note's markup stays text"() {
    const { open, sees, click, field } = await owner();
    const markup = `\n<img src=x onerror=alert(1)></textarea><script>alert(2)</script>`;
    await open("Notes");
    await field("New note").fill(markup);
    await field("Tags").fill(`go，"学习"`);
    await click("Add");
    await open("Open");
    assert.equal(await field("Note 1").inputValue(), markup);
    await field("Note 1").fill("Python 3.12 支持了 type 语句");
    await click("Save");
    await sees("Saved note 1.");
    await field("Search notes").fill("absent");
    await sees("No note matches");
    await field("Search notes").fill("语句");
    await sees("Python 3.12");
  },

  async "a lead follows a notice's link on a phone, and approves"() {
    const args = { order_id: 1042, amount: 80, comment: "It arrived broken.\nShe sent a photo. \u202e08" };
    const id = (await callAs(ana.token, "refund", args)).match(/\(id (\w+)/)[1];
    const { page, go, signIn, sees, click, shot } = await visitor(phone);
    await go("/questions/" + id);
    await sees("miniclaw token key NAME");
    await shot("phone-signin");
    await signIn(mei.key);
    await sees("ana asked through http");
    await sees("rule 1 (args.amount > 50)");
    await sees("She sent a photo. \\u202e08");
    assert.equal(await page.locator("#waiting").textContent(), "1");
    await shot("phone-question");
    await click("Approve");
    await sees("Approved ana's call of refund.");
    assert.match(await callAs(ana.token, "refund", args), /refunded 80/);
  },

  async "a reason is kept while the page refreshes, and reaches the agent"() {
    const args = { order_id: 7, amount: 60 };
    await callAs(ana.token, "refund", args);
    const { page, open, field, click, sees } = await owner();
    await open(/Questions/);
    await field("The reason for a no").fill("Refunded last week");
    await page.getByRole("heading").click();
    await callAs(ana.token, "refund", { order_id: 8, amount: 75, comment: "The wrong size" });
    await page.locator("#waiting", { hasText: "2" }).waitFor();
    await click("Reject");
    await sees("Rejected ana's call");
    assert.match(await callAs(ana.token, "refund", args), /Refunded last week/);
  },

  async "a call is found by its arguments, caller, rule and day"() {
    for (let i = 0; i < 60; i++) await callAs(ana.token, "add_note", { content: "filler " + i });
    const { page, open, field, sees, misses, shot } = await owner();
    await open("Activity");
    await misses("arrived broken");
    await open("Next page");
    await sees("arrived broken");
    await open("Previous page");
    await sees("filler 59");
    await field("Search the activity").fill("efun 1042 amount");
    await field("Caller").selectOption("ana");
    await field("Outcome").selectOption("ok");
    await field("Day").fill(new Date().toISOString().slice(0, 10));
    await page.locator("tbody tr").nth(1).waitFor({ state: "detached" });
    await open("refund");
    await sees("She sent a photo.");
    await sees("mei, at 20");
    await shot("call");
    await page.goBack();
    await field("Day").fill("2020-01-01");
    await sees("No call matches");
  },

  async "an agent's change is read as a diff, reverted, and brought back"() {
    writeFileSync("notes.md", "Plans\nShip on Friday\n");
    writeFileSync("dev.db", "precious");
    hook("PreToolUse", "Bash", { command: "./tidy.sh" });
    writeFileSync("notes.md", "Plans\n<b>Ship never</b>\n");
    rmSync("dev.db");
    hook("PostToolUse", "Bash", { command: "./tidy.sh" });

    const { open, sees, click, shot } = await owner();
    await open("Changes");
    await sees("-dev.db ~notes.md");
    await open("Change 1");
    await sees("-Ship on Friday");
    await sees("+<b>Ship never</b>");
    await shot("change");
    await click("Revert");
    await sees("restored  dev.db");
    assert.equal(readFileSync("dev.db", "utf8"), "precious");
    await click("Undo");
    await sees("removed   dev.db");
    assert.ok(!existsSync("dev.db"));
  },

  async "a change that may hold the user's own edits is confirmed first"() {
    hook("PreToolUse", "Bash", { command: "./one.sh" }, "2");
    writeFileSync("notes.md", "Lost\n");
    const { go, sees, click } = await owner();
    await go("/changes");
    await sees("may hold your edits");
    await click("Revert change 4");
    await sees("Revert this change?");
    assert.equal(readFileSync("notes.md", "utf8"), "Lost\n");
    await click("Yes, revert it");
    await sees("restored  notes.md");
  },

  async "connections show their health, and a member is revoked"() {
    const leaver = member("leaver");
    const { page, open, sees, click } = await owner();
    await open("Connections");
    await page.getByRole("region", { name: "source shop" }).getByText("up", { exact: true }).waitFor();
    await page.getByRole("region", { name: "server crm" }).getByText("Last error").waitFor();
    await sees("find_orders");
    await sees("Asks mei about refund if args.amount > 50");
    await click("Revoke leaver");
    await click("Yes, revoke");
    await sees("Revoked leaver.");
    assert.ok(!miniclaw("token", "list").stdout.includes("leaver") && leaver.token);

    const { go, signIn, sees: meiSees } = await visitor();
    for (const path of ["/connections", "/changes"]) {
      await go(path);
      if (path === "/connections") await signIn(mei.key);
      await meiSees("There is no such page");
    }
  },

  async "every page fits a phone, is legible in the dark and is reached by keyboard"() {
    const runID = miniclaw("run", "weekly_review").stdout.trim();
    hook("PreToolUse", "Bash", { command: "git push --force" });
    const paths = {
      tools: "/", tool: "/tools/find_orders", questions: "/questions", activity: "/activity",
      call: "/activity/" + json("log", "--tool", "refund")[0].id, changes: "/changes",
      change: "/changes/1?project=" + encodeURIComponent(process.cwd()), runs: "/runs", run: "/runs/" + runID,
      todos: "/todos", notes: "/notes", connections: "/connections", missing: "/missing",
    };
    const [small, light, dark] = [await owner(phone), await owner(), await owner({ colorScheme: "dark" })];
    for (const [name, path] of Object.entries(paths)) {
      for (const [prefix, who] of Object.entries({ "phone-": small, "": light, "dark-": dark })) {
        await who.go(path);
        await who.shot(prefix + name);
      }
      assert.ok(await small.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${path} is too wide`);
      assert.deepEqual(await small.page.evaluate(smallTargets), [], `${path} has small targets`);
      for (const who of [light, dark]) assert.deepEqual(await who.page.evaluate(faintTexts), [], `${path} has faint text`);

      const controls = await light.page.evaluate(markControls);
      for (let i = 0; i < controls + 10; i++) await light.page.keyboard.press("Tab");
      assert.deepEqual(await light.page.locator("[data-unreached]").allInnerTexts(), [], `${path} by keyboard`);
    }
  },

  async "signing out ends the session and forgets drafts"() {
    const { page, go, field, click, sees } = await owner();
    await go("/notes");
    await field("New note").fill("private");
    await click("Sign out");
    await sees("Paste your sign-in key");
    assert.equal(await page.evaluate(() => localStorage.length), 0);
  },
});

// These run in the page.

function smallTargets() {
  return [...document.querySelectorAll("button, .button, nav a, td a, select, textarea, input:not([type=hidden], [type=checkbox]), .tick")]
    .filter((control) => control.offsetParent && Math.min(control.offsetWidth, control.offsetHeight) < 44)
    .map((control) => control.outerHTML);
}

/** Returns the texts whose contrast is under WCAG's 4.5. */
function faintTexts() {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminanceOver = (colors) => {
    for (const color of colors) {
      canvas.fillStyle = color;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  return [...document.querySelectorAll("header *, main *")].filter((element) => {
    if (!element.offsetParent || !hasText(element)) return false;
    const layers = [];
    for (let outer = element; outer; outer = outer.parentElement) layers.unshift(getComputedStyle(outer).backgroundColor);
    const ratio = luminanceOver(layers) / luminanceOver([getComputedStyle(element).color]);
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((element) => element.outerHTML.slice(0, 100));
}

/** Marks each control until it has had a focus that can be seen, and returns how many there are. */
function markControls() {
  const controls = [...document.querySelectorAll("a, button:enabled, select, textarea, input:not([type=hidden])")]
    .filter((control) => !control.closest("[hidden]"));
  for (const control of controls) {
    control.dataset.unreached = "";
    control.addEventListener("focus", () => getComputedStyle(control).outlineStyle !== "none" && delete control.dataset.unreached);
  }
  return controls.length;
}
