// Every page works without this. It searches while one types, keeps the
// activity current, and adds two keys.
"use strict";

let newestRequest = 0;

/**
 * Replaces the page's live part with what the server has for the current address.
 * @returns {Promise<void>}
 */
async function refresh() {
  const request = ++newestRequest;
  const response = await fetch(location.href).catch(() => null);
  if (response?.status === 401) return location.reload();
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("live");
  const shown = document.getElementById("live");
  if (request === newestRequest && fresh && shown && fresh.innerHTML !== shown.innerHTML) shown.replaceWith(fresh);
}

for (const form of document.querySelectorAll("form")) {
  if (!("filters" in form.dataset)) continue;
  let timer = 0;
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      const query = new URLSearchParams();
      new FormData(form).forEach((value, name) => value && query.set(name, String(value)));
      history.replaceState(null, "", "?" + query);
      refresh();
    }, 200);
  });
}

setInterval(() => {
  // A row must not move from under the keyboard, a selection or the pointer's button.
  const live = document.querySelector("[data-refreshes]");
  const inUse = live?.querySelector(":focus, button:hover") || String(getSelection());
  if (live && !inUse && !document.hidden) refresh();
}, 1500);

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const typing = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && !typing && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && typing) {
    target.form?.querySelector("button")?.click();
  }
});
