// Posts the page's forms without leaving it, and shows what came of them.

import { chosenFiles, unfold } from "./composer.js";
import { clearDraft, keyFor } from "./drafts.js";
import { clearRefusal, confirmed, refuse, toast } from "./feedback.js";
import { refresh } from "./live.js";
import { post } from "./server.js";

const SLOWEST_UPLOAD = 16 * 1024; // Bytes a second, as the server demands.

const sizeOfFiles = (form) => chosenFiles(form).reduce((sum, file) => sum + file.size, 0);

/** The server would end such an upload before the browser could read its refusal. */
function tooLarge(form) {
  const size = (field) => (field.files ? sizeOfFiles(form) : new Blob([field.value]).size);
  return [...form.querySelectorAll("[data-largest]")].find((it) => size(it) > it.dataset.largest);
}

/** Shows an error beside the field that it names, or the form's first, or else in passing. */
export function showError({ message, hint, values }, form) {
  const text = `${message} ${hint}`.trim();
  const typed = form?.isConnected && form.querySelector("textarea, input:not([type=hidden])");
  if (!typed) return toast(text, { bad: true });
  const field = form.querySelector(`[name="${values?.field}"]:not([type=hidden])`) ?? typed;
  unfold(field);
  refuse(field, text);
}

/** Gives the server's answer, or nothing if the person does not confirm what it asks. */
async function exchange(form) {
  const fields = new FormData(form);
  if (form.dataset.draft) fields.set("key", keyFor(form));
  const seconds = 30 + Math.ceil(sizeOfFiles(form) / SLOWEST_UPLOAD);
  const answer = await post(form.action, fields, seconds);
  if (!answer.ask) return answer;
  fields.set("confirmed", "1");
  return (await confirmed(answer)) && post(form.action, fields, seconds);
}

async function submit(form) {
  if (form.ariaBusy) return;
  clearRefusal(form);
  const oversized = tooLarge(form);
  if (oversized) return refuse(oversized, oversized.dataset.tooLarge);
  let answer;
  // What is typed while a message is on its way would be cleared with it.
  const texts = [...form.querySelectorAll("textarea")];
  form.ariaBusy = "true";
  for (const text of texts) text.readOnly = true;
  try {
    answer = await exchange(form);
  } catch {
    return toast(document.body.dataset.unsent, { bad: true });
  } finally {
    form.ariaBusy = null;
    for (const text of texts) text.readOnly = false;
  }
  if (answer.error) showError(answer.error, form);
  else if (answer) await showDone(answer, form);
}

async function showDone({ say, go, offer, reload }, form) {
  if (form.dataset.draft) clearDraft(form);
  if (form.action.endsWith("/sign-out")) sessionStorage.clear();
  if (reload) return location.reload();
  if (go && new URL(go, location).pathname !== location.pathname) {
    sessionStorage.setItem("agentpost.said", JSON.stringify({ say, offer }));
    return location.assign(go);
  }
  toast(say, { offer });
  const menu = form.closest("details.menu");
  menu?.removeAttribute("open");
  menu?.querySelector("summary").focus();
  // If this fails, the loop that keeps the page current says so.
  await refresh().catch(() => {});
  if (form.matches(".dock .composer")) {
    document.getElementById("end").scrollIntoView({ block: "nearest" });
  }
}

/** Shows what an action said on the page before this one. */
export function showWhatWasSaid() {
  const { say, offer } = JSON.parse(sessionStorage.getItem("agentpost.said") ?? "{}");
  sessionStorage.removeItem("agentpost.said");
  if (say) toast(say, { offer });
}

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  submit(event.target);
});

document.addEventListener("click", (event) => {
  // After the first click of two, another row's button may lie under the pointer.
  const form = event.target.closest("button")?.form;
  if (event.detail > 1 && ["post", "dialog"].includes(form?.method)) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key !== "Enter" || event.isComposing) return;
  if (event.ctrlKey || event.metaKey) {
    event.preventDefault();
    target.form?.requestSubmit();
  } else if (target.matches(".composer input:not([type=file])")) {
    event.preventDefault(); // Enter picks a suggested recipient, and must not send half a message.
  }
});
