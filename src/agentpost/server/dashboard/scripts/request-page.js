// The page of a request: opening a part's turns, its menu, and noting that an ending was seen.

import { refresh } from "./live.js";
import { post, root } from "./server.js";

/** The open parts are in the address, so that the server draws them and a reload keeps them. */
function toggleTurns(key) {
  const address = new URL(location.href);
  const open = new Set(address.searchParams.get("open")?.split(",").filter(Boolean));
  if (!open.delete(key)) open.add(key);
  address.searchParams.set("open", [...open].join(","));
  history.replaceState(null, "", address);
  return refresh().catch(() => {});
}

function markAsSeen(which) {
  const id = document.getElementById("unseen")?.dataset[which];
  if (!id || document.hidden) return;
  post(`${root}/do/read`, new URLSearchParams({ id, was: "unread" })).catch(() => {});
}

function closeMenus(event) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    const isInside = menu.contains(event.target);
    if (event.target.closest("dialog") || (isInside && event.key !== "Escape")) continue;
    menu.open = false;
    if (isInside) menu.querySelector("summary").focus();
  }
}

document.addEventListener("click", (event) => {
  const key = event.target.closest("[data-open]")?.dataset.open;
  if (key) toggleTurns(key);
  closeMenus(event);
});
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(event));

// Whoever opens the page has seen its endings. One that arrives while it stands open may meet an
// empty chair, so a good one waits for a sign of life, and a bad one for its button.
if (document.hidden) addEventListener("visibilitychange", () => markAsSeen("all"), { once: true });
else markAsSeen("all");
for (const type of ["pointerup", "keyup"]) document.addEventListener(type, () => markAsSeen("good"));
