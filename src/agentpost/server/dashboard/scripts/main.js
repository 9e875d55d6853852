// Starts the page, and handles the buttons of its frame. All that is shown is made by the server.

import { forgetOthersDrafts, restoreDrafts } from "./drafts.js";
import { toast } from "./feedback.js";
import "./filters.js";
import { showError, showWhatWasSaid } from "./forms.js";
import { follow, main } from "./live.js";
import "./request-page.js";
import { post, reloadWithKey, root } from "./server.js";

function prefer(name, value) {
  document.cookie = `agentpost_${name}=${value}; path=${root}; max-age=31536000; samesite=lax`;
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = other === system ? "" : other;
  prefer("theme", dataset.theme);
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  const { copy, said, prefer: preference } = button?.dataset ?? {};
  if (copy) {
    // There is no clipboard over plain HTTP from another machine, so there the text is shown.
    const copied = navigator.clipboard?.writeText(copy).then(() => true, () => false);
    toast((await copied) ? said : copy);
  } else if (button?.hasAttribute("data-discard")) {
    button.closest("section").remove();
  } else if (preference === "theme") {
    switchTheme();
  } else if (preference) {
    prefer(preference, button.value);
    location.reload();
  }
});

document.addEventListener("mouseover", ({ target }) => {
  if (target.matches("time")) {
    target.title = new Date(target.dateTime).toLocaleString(document.documentElement.lang);
  }
});

/** The link's token is in its fragment, which is sent to no server; here it leaves the address. */
async function signInByLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return reloadWithKey();
  history.replaceState(null, "", location.pathname);
  const answer = await post(`${root}/sign-in`, new URLSearchParams({ token }));
  if (answer.error) showError(answer.error);
  else location.reload();
}

addEventListener("hashchange", signInByLink);
signInByLink();
forgetOthersDrafts();
restoreDrafts(main);
showWhatWasSaid();
if (main.dataset.cursor) follow();
