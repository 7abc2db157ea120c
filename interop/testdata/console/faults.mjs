// Nothing that is typed is lost, and what a page says is so.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { hook, json, member, miniclaw, origin, owner, ownersLink, pause, run, visitor } from "./browser.mjs";

const add = (kind, ...args) => json("call", "add_" + kind, ...args).id;
const shell = (command, env) => spawnSync("bash", ["-c", command], { cwd: "/", encoding: "utf8", env: { ...process.env, ...env } });
const home = process.env.HOME;

/** Starts another server, and returns its sign-in link and a way to stop it. */
async function serve(flags, env) {
  const server = spawn("miniclaw", ["serve", "--http", "0", ...flags], { env: { ...process.env, ...env } });
  let said = "";
  while (!/signin\S+ /.test(said)) said += await once(server.stderr, "data");
  return { link: said.match(/http\S+signin\S+/)[0], stop: () => server.kill() };
}

async function start(who, workflow, fields = {}) {
  await who.go("/tools/" + workflow);
  for (const [name, value] of Object.entries(fields)) await who.field(name).fill(value);
  await who.click("Run");
  if (await who.page.getByText(/Allow \w+\?|The run has started/).first().textContent().then((text) => text.startsWith("Allow"))) {
    await who.click("Yes, run it");
  }
  await who.sees("The run has started.");
  return new URL(who.page.url()).pathname.split("/")[2];
}

await run({
  async "an agent's change while an item is open is a conflict that keeps both texts"() {
    const { page, go, field, click, sees } = await owner();
    for (const [kind, label] of [["note", "Note"], ["todo", "Todo"]]) {
      const id = add(kind, "content=first");
      await go(`/${kind}s?edit=${id}`);
      await field(`${label} ${id}`).fill("mine");
      miniclaw("call", "update_" + kind, `${kind}_id=${id}`, "content=the agent's", kind === "note" ? "tags=kept" : "priority=high");
      await click("Save");
      await page.getByRole("region", { name: "As it stands now" }).getByText("the agent's").waitFor();
      assert.equal(await field(`${label} ${id}`).inputValue(), "mine");
      assert.match(miniclaw("export").stdout, /the agent's/);
      await click("Save");
      await sees(`Saved ${kind} ${id}.`);
      assert.match(miniclaw("export").stdout, kind === "note" ? /"mine","tags":\["kept"\]/ : /"mine","priority":"high"/);
    }
  },

  async "a run that is cancelled while it sends shows the send"() {
    const who = await owner();
    const id = await start(who, "announce");
    await who.sees("Running post slow_send");
    await who.click("Cancel");
    await who.sees("may have happened");
    assert.match(miniclaw("runs", id).stdout, /post: slow_send (uncertain|ok)/);
  },

  async "lists and empty text are sent as they are meant"() {
    const { page, go, field, click, sees } = await owner();
    await go("/tools/find_orders");
    await field("new").check();
    await field("shipped").check();
    await field("tags").fill("red, green\nblue");
    await page.locator('[name="empty.note"]').check();
    await click("Run");
    await sees("The same call");
    while (json("log", "--tool", "find_orders").length === 0) await pause(50); // reads are logged in batches
    assert.equal(json("log", "--tool", "find_orders").at(-1).args, '{"note":"","states":["new","shipped"],"tags":["red","green","blue"]}');
    assert.ok(await field("shipped").isChecked());
  },

  async "a note's text outlasts the session, and a deletion beside it"() {
    add("note", "content=another");
    const { page, go, field, click, sees, signIn } = await owner();
    await go("/notes");
    await field("New note").fill("half a thought");
    await click("Delete");
    await sees("Deleted note");
    assert.equal(await field("New note").inputValue(), "half a thought");
    await page.context().clearCookies();
    await click("Add");
    await signIn(ownersLink());
    assert.equal(await field("New note").inputValue(), "half a thought");
    await click("Add");
    await sees("Added note");
    assert.equal(await field("New note").inputValue(), "");
  },

  async "text that is saved after a confirmation does not come back as a draft"() {
    writeFileSync("asking.yaml", "ask: [add_note]");
    const other = await serve(["--config", "asking.yaml"]);
    const { page, open, field, click, sees } = await visitor();
    await page.goto(other.link);
    await open("Notes");
    await field("New note").fill("only once");
    await click("Add");
    await click("Yes, run it");
    await sees("Added note");
    other.stop();
    assert.equal(await field("New note").inputValue(), "");
  },

  async "a draft is not taken for what is stored, and can be discarded"() {
    const id = add("note", "content=as it is stored");
    const { page, go, field, click, sees } = await owner();
    await go("/notes?edit=" + id);
    await field("Note " + id).fill("an abandoned edit");
    await go("/notes?edit=" + id);
    await sees("you have not saved");
    await click("Discard it");
    assert.equal(await field("Note " + id).inputValue(), "as it is stored");
    await page.reload();
    assert.equal(await field("Note " + id).inputValue(), "as it is stored");
    assert.ok(await page.getByText("you have not saved").isHidden());
  },

  async "the list of changes stays with its project while an agent works in another"() {
    const start = process.cwd();
    const work = (project, file) => {
      mkdirSync(`${home}/${project}`, { recursive: true });
      process.chdir(`${home}/${project}`);
      hook("PreToolUse", "Bash", { command: "./make.sh" }, file);
      writeFileSync(file, "new\n");
      hook("PostToolUse", "Bash", { command: "./make.sh" }, file);
      process.chdir(start);
    };
    work("garden", "roses.txt");
    const { page, go, sees } = await owner();
    await go("/changes");
    await sees("+roses.txt");
    work("kitchen", "soup.txt");
    for (const refresh of [1, 2]) await page.waitForResponse(/changes/);
    assert.match(await page.locator("#live").textContent(), /roses/);
  },

  async "a reminder is set, seen and changed"() {
    const { go, field, click, sees, page } = await owner();
    await go("/todos");
    await field("New todo").fill("Call the bank");
    await field("Deadline").fill("2030-03-04 15:00");
    await field("Reminder").fill("1 hour before");
    await click("Add");
    await sees("reminder 2030-03-04 14:00");
    await page.getByRole("listitem").filter({ hasText: "the bank" }).getByRole("link", { name: "Edit" }).click();
    await field("Reminder").fill("2030-03-03 09:30");
    await click("Save");
    await sees("reminder 2030-03-03 09:30");
  },

  async "a deadline of another time zone gets the time that is typed"() {
    writeFileSync(home + "/tokyo.jsonl", '{"type":"todo","id":900,"content":"Sushi","deadline":"2030-05-06 15:00","timezone":"Asia/Tokyo"}\n');
    miniclaw("import", home + "/tokyo.jsonl");
    const { go, field, click, sees } = await owner();
    await go("/todos?edit=900");
    await field("Deadline in Asia/Tokyo").fill("2030-05-06 16:00");
    await click("Save");
    await sees("2030-05-06 16:00 Asia/Tokyo");
  },

  async "a copied command line makes the same call"() {
    const commandAfter = async (who) => {
      await who.click("Run");
      return who.page.locator(".command").textContent();
    };
    mkdirSync(home + "/my files");
    writeFileSync("other.yaml", "ask: [delete_todo]");
    const other = await serve(["--config", "other.yaml", "--write-root", "../my files"]);
    const who = await visitor();
    await who.page.goto(other.link);
    await who.open(/write_file/);
    await who.field("path").fill(home + "/my files/it's.txt");
    await who.field("content").fill("one\n$two");
    await who.field("mode").selectOption("append");
    const command = await commandAfter(who);
    other.stop();
    assert.equal(shell(command).stderr, "");
    assert.equal(readFileSync(home + "/my files/it's.txt", "utf8").split("$two").length, 3);

    const bo = member("bo");
    const asBo = await visitor();
    await asBo.go("/tools/add_note");
    await asBo.signIn(bo.key);
    await asBo.field("content").fill("bo's own");
    shell((await commandAfter(asBo)).replace("curl", "curl --insecure"), { YOUR_TOKEN: bo.token });
    assert.equal(json("log", "--member", "bo", "--tool", "add_note").length, 2);
  },

  async "the guard's denials are counted, each with its rule and tool"() {
    const { page, go, sees } = await owner();
    await go("/activity");
    const failed = () => page.locator("figcaption .bad").textContent().then(Number);
    const before = await failed();
    for (let i = 0; i < 8; i++) hook("PreToolUse", "Bash", { command: "git push --force" });
    hook("PreToolUse", "Read", { file_path: ".env" });
    await go("/activity");
    assert.equal(await failed(), before + 9);
    await page.getByRole("row", { name: /git refused guard git-push-force/ }).first().waitFor();
    await page.getByRole("row", { name: /Read refused guard secret-\w+/ }).waitFor();
  },

  async "approving a call that the console made runs it"() {
    const { go, field, click, sees, open } = await owner();
    await go("/tools/refund");
    await field("order_id").fill("1");
    await field("amount").fill("70");
    await click("Run");
    await sees("It waits for mei");
    await open(/Questions/);
    await click("Approve");
    await sees("refunded 70");
    assert.equal(json("log", "--tool", "refund", "--outcome", "ok").length, 1);
  },

  async "a run's page says who started it, with what, and where it is"() {
    const who = await owner();
    await start(who, "later", { topic: "stock" });
    await who.sees("Started by owner");
    await who.page.getByRole("definition").filter({ hasText: "stock" }).first().waitFor();
    await who.click("Approve");
    await who.sees(/It sleeps at rest until 20\d\d-/);
    assert.deepEqual(await who.page.locator(".timeline .badge").allTextContents(), ["approved", "ok", "ok"]);
    await who.shot("run-sleeping");
  },

  async "a failed run is found among many, and notices are not listed"() {
    miniclaw("run", "fragile");
    const calls = Array.from({ length: 110 }, (_, id) => ({ jsonrpc: "2.0", id, method: "tools/call", params: { name: "quick" } }));
    const hello = { jsonrpc: "2.0", id: "h", method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {} } };
    spawnSync("miniclaw", ["serve"], { input: [hello, ...calls].map((message) => JSON.stringify(message) + "\n").join("") });
    assert.ok(json("runs").some((run) => run.workflow === "reminder"));

    const { page, go, open, sees } = await owner();
    await go("/runs");
    await open("Next page");
    await open("Next page");
    await page.getByRole("link", { name: "fragile", exact: true }).waitFor();
    assert.equal(await page.getByRole("link", { name: "reminder" }).count(), 0);
    await open("Previous page");
    await open("failed");
    await sees("exit status");
    assert.equal(await page.locator("tbody tr").count(), 1);
  },

  async "skipping a step that a later one needs warns first"() {
    const id = json("runs", "--status", "failed")[0].run_id;
    assert.match(miniclaw("approve", id, "--skip").stderr, /not skipped: use will fail for good/);
    const { go, click, sees, open } = await owner();
    await go("/runs/" + id);
    await click("Skip it");
    await sees("use will fail for good");
    await open("Go back");
    await sees("It failed at fetch");
    await click("Skip it");
    await click("Skip it anyway");
    await sees("It failed at use");
  },

  async "a link from another site signs in, and two servers on one host keep their sessions"() {
    const link = ownersLink();
    const chat = createServer((_, reply) => reply.setHeader("Content-Type", "text/html").end(`<a href="${link}">Console</a>`));
    await once(chat.listen(0, "127.0.0.1"), "listening");
    const { page, open, sees, go } = await visitor();
    await page.goto(`http://localhost:${chat.address().port}`);
    await open("Console");
    await sees("Sign out");

    const other = await serve([], { MINICLAW_HOME: home + "/second" });
    await page.goto(other.link);
    await sees("Sign out");
    await go("/");
    await sees("Sign out");
    await page.goto(new URL(other.link).origin);
    await sees("Sign out");
    other.stop();
    await sees("The server is not answering");
  },

  async "filters outlast a search and an undo"() {
    add("note", "content=apple pie", "tags=food");
    add("note", "content=apple laptop", "tags=work");
    const { page, go, field, sees, misses, click } = await owner();
    await go("/notes?tag=food");
    await field("Search notes").fill("apple");
    await page.waitForURL(/q=apple/);
    await page.reload();
    await sees("apple pie");
    await misses("apple laptop");
    await go("/activity?q=laptop");
    await click("Undo");
    await sees("Undone");
    assert.equal(await field("Search the activity").inputValue(), "laptop");
  },

  async "a long error wraps, and an error's page leads back"() {
    const { page, go, field, click, open, sees } = await owner();
    await go("/tools/read_file");
    await field("path").fill("missing/".repeat(40));
    await click("Run");
    assert.ok(await page.locator("#result pre").first().evaluate((pre) => pre.scrollWidth <= pre.clientWidth));
    const id = add("todo", "content=gone");
    await go("/todos?q=gone");
    miniclaw("call", "delete_todo", "todo_id=" + id);
    await open("Edit");
    await open("Go back");
    assert.equal(page.url(), origin + "/todos?q=gone");
  },

  async "the longest note is saved"() {
    const line = "长".repeat(499) + "\n";
    const made = spawnSync("miniclaw", ["call", "add_note", "--args", "-", "--json"], { input: JSON.stringify({ content: line.repeat(1999) }) });
    const { id } = JSON.parse(made.stdout);
    const { page, go, sees } = await owner();
    await go("/notes?edit=" + id);
    await page.locator("textarea").evaluate((field) => {
      field.value += "The end";
      field.form.querySelector("button").click();
    });
    await sees(`Saved note ${id}.`);
    assert.equal(json("call", "get_note", "note_id=" + id, "offset=999500").content, "The end");
  },
});
