// A double click, at any speed and on a slow network, and a reload, act once.
import assert from "node:assert/strict";
import { json, miniclaw, owner, pause, run } from "./browser.mjs";

const count = (...flags) => json("log", "--all", ...flags).length;
let serial = 0;

/** Each prepares the page at least twice over, so that a stray click would find something to do. */
const actions = {
  async Approve({ go }) {
    for (const copy of [1, 2]) miniclaw("call", "refund", `order_id=${++serial}`, "amount=60");
    await go("/questions");
    return { counted: ["--outcome", "approved"], notice: "Approved owner's call of refund." };
  },
  async Undo({ go }) {
    for (const copy of [1, 2]) miniclaw("call", "add_todo", "content=undo me");
    await go("/activity?q=add_todo");
    return { counted: ["--tool", "undo add_todo"], notice: "Undone: it took back change" };
  },
  async Delete({ go }) {
    for (const copy of [1, 2, 3]) miniclaw("call", "add_note", "content=delete me");
    await go("/notes");
    return { counted: ["--search", "_note note_id"], notice: "Deleted note", canUndo: true };
  },
  async Add({ go, field }) {
    await go("/todos");
    await field("New todo").fill("once " + ++serial);
    return { counted: ["--search", "add_todo"], notice: "Added todo", canUndo: true };
  },
  async Run({ go }) {
    await go("/tools/weekly_review");
    return { counted: ["--tool", "weekly_review", "--outcome", "ok"], notice: "The run has started." };
  },
  async "Yes, run it"({ go, field, click, sees }) {
    await go("/tools/refund");
    await field("order_id").fill(String(++serial));
    await field("amount").fill("5");
    await click("Run");
    await sees("Allow refund?");
    return { counted: ["--tool", "refund", "--outcome", "ok"], notice: "refund ran." };
  },
};

const cases = {};
for (const [name, prepare] of Object.entries(actions)) {
  cases[name] = async () => {
    for (const [gap, latency, javaScriptEnabled] of [[0, 0, true], [120, 0, false], [450, 0, true], [120, 300, true], [450, 300, true]]) {
      const who = await owner({ javaScriptEnabled });
      const { counted, notice, canUndo } = await prepare(who);
      const before = count(...counted);
      const network = await who.page.context().newCDPSession(who.page);
      await network.send("Network.enable");
      await network.send("Network.emulateNetworkConditions", { offline: false, latency, downloadThroughput: -1, uploadThroughput: -1 });

      await who.button(name).click({ trial: true });
      const { x, y, width, height } = await who.button(name).boundingBox();
      const point = { x: x + width / 2, y: y + height / 2, button: "left", clickCount: 1 };
      for (const wait of [gap, 2 * latency + 100]) { // as a mouse does, without waiting for the page
        for (const type of ["mousePressed", "mouseReleased"]) network.send("Input.dispatchMouseEvent", { type, ...point }).catch(() => {});
        await pause(wait);
      }
      await who.sees(notice);
      await who.page.reload();
      await who.sees(notice);
      assert.equal(count(...counted), before + 1, `${gap} ms apart, with ${latency} ms of latency`);
      assert.equal(await who.page.getByRole("status").getByRole("button", { name: "Undo" }).count(), canUndo ? 1 : 0);
      await who.page.context().close();
    }
  };
}
await run(cases);
