// Keeps the page current. It waits for a change, and has the server draw the page again.

import { restoreDrafts } from "./drafts.js";
import { morph, preservingScroll } from "./morph.js";
import { request, root, sleep } from "./server.js";

export const main = document.querySelector("main");

class ServerFailed extends Error {}

/** A proxy answers 502 or 504 for a server that it cannot reach. All else is the server's own. */
function errorOf({ status, statusText }) {
  return new (status === 502 || status === 504 ? Error : ServerFailed)(statusText);
}

let started = 0;
let shown = 0;

export async function refresh() {
  const mine = ++started;
  const source = new URL(location.href);
  if (main.dataset.from) source.searchParams.set("from", main.dataset.from);
  const response = await request(source, 30);
  if (response.status === 401) return location.reload();
  if (response.status >= 500) throw errorOf(response);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (mine < shown) return;
  shown = mine;
  if (page.body.dataset.owner !== document.body.dataset.owner) return location.reload();
  document.title = page.title;
  const approvals = [...main.querySelectorAll(".decision")];
  const [focused, watched] = [document.activeElement, main.dataset.turns];
  const around = [focused.closest("li[id]"), focused.closest("section[id], #dock"), main];
  preservingScroll(main, () => morph(main, page.querySelector("main")));
  const footer = page.querySelector("footer"); // It has the person's name.
  if (footer) morph(document.querySelector("footer"), footer);
  if (!focused.isConnected) focusOn(around.find((each) => each?.isConnected));
  if (approvals.some((each) => !each.isConnected)) pauseApproving();
  if (main.dataset.turns && !watched) waiting.abort();
  restoreDrafts(main);
}

/** When the focused button has gone, the keyboard goes on from its row, or else from its card. */
function focusOn(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** When one approval has gone, another takes its place under the pointer. */
function pauseApproving() {
  for (const button of main.querySelectorAll(".decision .primary")) {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), 1000);
  }
}

/** Says why the page is out of date: "offline" or "outdated". With null, that it is not. */
function showTrouble(trouble) {
  for (const each of ["offline", "outdated"]) {
    document.getElementById(each).hidden = each !== trouble;
    document.body.classList.toggle(each, each === trouble);
  }
}

let waiting = new AbortController();

/** Ends early if the page has begun to show a running turn, whose words this would not wait for. */
async function nextChange() {
  const { signal } = (waiting = new AbortController());
  const cursors = new URLSearchParams({ after: main.dataset.cursor, turns: main.dataset.turns ?? "" });
  try {
    const response = await request(`${root}/changes?${cursors}`, 20, { signal });
    if (!response.ok && response.status !== 401) throw errorOf(response);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

export async function follow() {
  let behind = false;
  for (;;) {
    // A browser has few connections for one server, so a hidden tab holds none.
    while (document.hidden) {
      await new Promise((resolve) => (document.onvisibilitychange = resolve));
      behind = true;
    }
    try {
      if (!behind && !main.querySelector("[data-unfinished]")) await nextChange();
      const began = performance.now();
      await refresh();
      showTrouble(null);
      if (!main.dataset.cursor) return;
      behind = false;
      // However busy the agents are, the server gets a rest between two drawings of a page.
      await sleep(Math.min(Math.max(200, performance.now() - began), 1000));
    } catch (error) {
      showTrouble(error instanceof ServerFailed ? "outdated" : "offline");
      behind = true;
      await sleep(1000);
    }
  }
}
