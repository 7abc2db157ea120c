// Every page works without this. It searches while one types, keeps the page
// current, keeps unsaved text, and adds two keys.
"use strict";

const { member, token, savedDraft, savedToken } = document.body.dataset;

// Keeping the page current.

let newestRequest = 0;

/**
 * Returns the text at an address, or null if there is none to show. It says so if the server has stopped.
 * @param {string} address
 * @returns {Promise<string | null>}
 */
async function load(address) {
  const options = { headers: { "X-Page-Token": token ?? "" }, signal: AbortSignal.timeout(15000) };
  const response = await fetch(address, options).catch(() => null);
  document.getElementById("offline")?.toggleAttribute("hidden", response !== null && response.status < 500);
  if (response?.status === 401 && address === location.href) location.assign(address.split("#")[0]);
  return response?.ok ? response.text().catch(() => null) : null;
}

/**
 * Reports whether replacing a part would move it from under the keyboard, a selection or the pointer, or lose its text.
 * @param {Element} part
 * @returns {boolean}
 */
function isInUse(part) {
  const hasText = [...part.querySelectorAll("textarea")].some((field) => field.value !== "");
  return hasText || part.querySelector(":focus, button:hover") !== null || String(getSelection()) !== "";
}

/**
 * Replaces the page's live part, and its count of questions, with what the server has for the current address.
 * @param {boolean} isAskedFor
 * @returns {Promise<void>}
 */
async function refresh(isAskedFor) {
  const request = ++newestRequest;
  const text = await load(location.href);
  if (text === null || request !== newestRequest) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  showCount(page.getElementById("waiting")?.textContent ?? null);

  const fresh = page.getElementById("live");
  const shown = document.getElementById("live");
  if (!fresh || !shown || fresh.innerHTML === shown.innerHTML || (!isAskedFor && isInUse(shown))) return;
  // A click that was meant for one button must not land on another that has taken its place.
  fresh.classList.toggle("settling", !isAskedFor && actionsOf(fresh) !== actionsOf(shown));
  shown.replaceWith(fresh);
}

/**
 * Returns what the buttons of a part would do, in order.
 * @param {Element} part
 * @returns {string}
 */
function actionsOf(part) {
  return [...part.querySelectorAll("form")].map((form) => form.outerHTML).join();
}

/**
 * @param {string | null} count
 * @returns {void}
 */
function showCount(count) {
  if (count !== null) document.getElementById("waiting")?.replaceChildren(count);
}

/**
 * Refreshes what changes by itself, again and again.
 * @returns {Promise<void>}
 */
async function poll() {
  const live = document.querySelector("[data-refreshes]");
  if (!document.hidden && live && !isInUse(live)) await refresh(false);
  else if (!document.hidden) showCount(await load("/waiting"));
  setTimeout(poll, 1500);
}

if (member) setTimeout(poll, 1500);

for (const form of document.querySelectorAll("form")) {
  if (!("filters" in form.dataset)) continue;
  let timer = 0;
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      const query = new URLSearchParams();
      new FormData(form).forEach((value, name) => value && query.set(name, String(value)));
      history.replaceState(null, "", "?" + query);
      refresh(true);
    }, 200);
  });
}

// Keeping unsaved text. A draft stays in this browser until it is saved or cancelled, or its writer signs out.

const draftPrefix = `draft ${member} `;

/**
 * Stores an editor's fields, with the token of the page that they were last typed or sent from.
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function keepDraft(form) {
  const fields = Object.fromEntries(new FormData(form));
  delete fields.once;
  try {
    localStorage.setItem(draftPrefix + form.dataset.draft, JSON.stringify({ token, fields }));
  } catch {
    localStorage.removeItem(draftPrefix + form.dataset.draft); // it is too long, and an older one would mislead
  }
}

/**
 * @param {string | undefined} name
 * @returns {{token: string, fields: Record<string, string>} | null}
 */
function draftOf(name) {
  return JSON.parse(localStorage.getItem(draftPrefix + name) ?? "null");
}

/**
 * Sets a form's fields, and returns what those that it has changed held before.
 * @param {HTMLFormElement} form
 * @param {Record<string, string>} fields
 * @returns {Record<string, string>}
 */
function fill(form, fields) {
  /** @type {Record<string, string>} */
  const before = {};
  for (const [name, value] of Object.entries(fields)) {
    const field = form.elements.namedItem(name);
    if (!field || !("value" in field) || field.value === value) continue;
    before[name] = String(field.value);
    field.value = value;
  }
  return before;
}

/**
 * Fills an editor from its draft, and says so, since that hides what is stored.
 * The draft has the version which it began from, so a conflict is still noticed.
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function restoreDraft(form) {
  const stored = fill(form, draftOf(form.dataset.draft)?.fields ?? {});
  const notice = document.getElementById("restored");
  if (!notice || Object.keys(stored).length === 0) return;
  notice.hidden = false;
  notice.querySelector("button")?.addEventListener("click", () => {
    localStorage.removeItem(draftPrefix + form.dataset.draft);
    notice.hidden = true;
    form.reset();
    fill(form, stored); // a reset leaves hidden fields as they are
  });
}

if (savedDraft && draftOf(savedDraft)?.token === savedToken) localStorage.removeItem(draftPrefix + savedDraft);

for (const form of document.querySelectorAll("form")) {
  if ("forgetsDrafts" in form.dataset) {
    form.addEventListener("submit", () => {
      for (const key of Object.keys(localStorage)) if (key.startsWith(draftPrefix)) localStorage.removeItem(key);
    });
  }
  if (!form.dataset.draft) continue;
  if ("refilled" in form.dataset) keepDraft(form);
  else restoreDraft(form);
  form.addEventListener("input", () => keepDraft(form));
  form.addEventListener("submit", () => keepDraft(form));
  form.querySelector("[data-drops-draft]")?.addEventListener("click", () => {
    localStorage.removeItem(draftPrefix + form.dataset.draft);
  });
}

// Keys.

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const typing = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && !typing && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && typing && target.name !== "reason") {
    target.form?.querySelector("button")?.click();
  }
});
