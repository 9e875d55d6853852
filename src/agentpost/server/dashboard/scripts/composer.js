// The composer's attachments, its folded options, and its suggestions of recipients.

import { make } from "./feedback.js";

const chosen = new WeakMap();

export const chosenFiles = (form) => [...(form.elements.files?.files ?? [])];

function setFiles(form, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  form.elements.files.files = transfer.files;
  listFiles(form);
}

/** Adds to the files that were chosen before. One of the same name replaces the earlier one. */
function addFiles(form, added) {
  const all = [...(chosen.get(form) ?? []), ...added];
  setFiles(form, new Map(all.map((file) => [file.name, file])).values());
}

/** Shows the chosen files, each with a button that removes it; or those that a reload has `lost`. */
export function listFiles(form, lost = []) {
  const list = form.querySelector("ul.files");
  if (!list) return;
  const files = chosenFiles(form);
  chosen.set(form, files);
  const rows = files.map((file) => {
    const ariaLabel = `${list.dataset.remove} ${file.name}`;
    const remove = make("button", { type: "button", className: "quiet", ariaLabel }, "×");
    remove.onclick = () => {
      setFiles(form, files.filter((other) => other !== file));
      form.elements.body.dispatchEvent(new Event("input", { bubbles: true }));
      form.elements.body.focus();
    };
    return make("li", { className: "chosen" }, make("bdi", {}, file.name), remove);
  });
  const names = lost.map(({ name }) => name).join(", ");
  if (names) rows.push(make("li", { className: "warning" }, `${list.dataset.lost} ${names}`));
  list.replaceChildren(...rows);
}

/** Opens the options, if this field is among them. */
export function unfold(field) {
  if (field.closest(".options")) document.getElementById("unfold").ariaExpanded = "true";
}

/** A browser suggests whole values only, so each suggestion begins with the names before it. */
function suggestNextRecipient(field) {
  const before = field.value.match(/^.*[,，、]\s*/)?.[0] ?? "";
  for (const option of field.list.options) {
    option.dataset.address ??= option.value;
    option.value = before + option.dataset.address;
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.type === "file") addFiles(target.form, target.files);
  else if (target.list) suggestNextRecipient(target);
});

document.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("#unfold");
  if (!button) return;
  const opens = button.ariaExpanded !== "true";
  button.ariaExpanded = String(opens);
  // The options come before their button, so whoever uses the keyboard is taken to them.
  if (opens && detail === 0) button.form.querySelector(".options input").focus();
});

// A file can also be pasted, or dropped onto the composer.
for (const type of ["paste", "drop"]) {
  document.addEventListener(type, (event) => {
    const form = event.target.closest?.("form.composer");
    const { files, types } = event.clipboardData ?? event.dataTransfer;
    // A spreadsheet puts a picture of its cells beside their text.
    if (!form || !files.length || (type === "paste" && types.includes("text/plain"))) return;
    event.preventDefault();
    addFiles(form, files);
    form.elements.body.dispatchEvent(new Event("input", { bubbles: true }));
  });
}

document.addEventListener("dragover", (event) => {
  if (event.target.closest?.("form.composer")) event.preventDefault();
});
