// Drafts: what the person has changed in a form, and the key under which it was last sent.
// They are kept for this tab, until they are sent.

import { chosenFiles, listFiles, unfold } from "./composer.js";

const nameOf = (form) => `agentpost.${form.dataset.draft}`;
const draftOf = (form) => JSON.parse(sessionStorage.getItem(nameOf(form)) ?? "{}");

/** A field that is as the server drew it is left out, so that it follows the page's changes. */
function isChanged(field) {
  if (!field.name || ["hidden", "file"].includes(field.type)) return false;
  if (field.hasAttribute("data-keep")) return true;
  if (!field.options) return field.value !== field.defaultValue;
  const usual = [...field.options].find((option) => option.defaultSelected) ?? field.options[0];
  return field.value !== usual.value;
}

function contentOf(form) {
  const changed = [...form.elements].filter(isChanged);
  const fields = Object.fromEntries(changed.map(({ name, value }) => [name, value]));
  return { fields, files: chosenFiles(form).map(({ name, size }) => ({ name, size })) };
}

export function saveDraft(form, more = {}) {
  try {
    const draft = { ...draftOf(form), ...contentOf(form), ...more };
    sessionStorage.setItem(nameOf(form), JSON.stringify(draft));
  } catch {
    // A browser stores only a few megabytes. The text is still in its field.
  }
}

const restored = new WeakSet();

export function restoreDrafts(within) {
  for (const form of within.querySelectorAll("form[data-draft]")) {
    if (restored.has(form)) continue;
    restored.add(form);
    const { fields = {}, files = [] } = draftOf(form);
    for (const [name, value] of Object.entries(fields)) {
      const field = form.elements[name];
      if (!field || (field.options && ![...field.options].some((it) => it.value === value))) continue;
      field.value = value;
      unfold(field);
    }
    if (files.length) listFiles(form, files);
  }
}

/** The same content goes under the same key, so that sending it again cannot double the mail. */
export function keyFor(form) {
  const content = JSON.stringify(contentOf(form));
  const { sent, key } = draftOf(form);
  if (sent === content) return key;
  const fresh = crypto.getRandomValues(new Uint32Array(4)).join("-");
  saveDraft(form, { sent: content, key: fresh });
  return fresh;
}

/** Empties a form that has been sent. The next request most likely goes to the same agent. */
export function clearDraft(form) {
  for (const field of form.querySelectorAll("input[data-keep]")) field.defaultValue = field.value;
  form.reset();
  listFiles(form);
  sessionStorage.removeItem(nameOf(form));
}

/** Drafts belong to whoever was signed in when they were typed. */
export function forgetOthersDrafts() {
  const { owner } = document.body.dataset;
  if (!owner || owner === sessionStorage.getItem("agentpost.owner")) return;
  sessionStorage.clear();
  sessionStorage.setItem("agentpost.owner", owner);
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.draft) saveDraft(target.form);
});
