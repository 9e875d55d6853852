// What the page says back: a passing message, a question, or a refusal beside a field.

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

let toastTimer;

/** Shows a text for long enough to read it. It stays while the pointer or the focus is on it. */
export function toast(text, { bad = false, offer = null } = {}) {
  const box = document.getElementById("toast");
  box.replaceChildren(...(text ? [text] : []), ...(offer ? [formFor(offer)] : []));
  box.className = bad ? "bad" : "";
  const time = bad || offer ? 15_000 : 3000 + text.length * 40;
  const hide = () => {
    if (box.matches(":hover, :focus-within")) toastTimer = setTimeout(hide, 1000);
    else box.replaceChildren();
  };
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hide, time);
}

function formFor({ label, action, fields }) {
  const hidden = ([name, value]) => make("input", { type: "hidden", name, value });
  const inputs = Object.entries(fields).map(hidden);
  return make("form", { method: "post", action }, ...inputs, make("button", {}, label));
}

/** Asks a question in a dialog, and gives whether the person has pressed the button `yes`. */
export function confirmed({ ask, yes }) {
  const dialog = document.getElementById("confirm");
  const button = dialog.querySelector(".primary");
  document.getElementById("confirm-question").textContent = ask;
  button.textContent = yes || button.dataset.default;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

function endOfRow(field) {
  if (field.type === "file") return field.form.querySelector("ul.files");
  const addressing = field.closest(".addressing")?.querySelector(".rounds");
  return addressing ?? field.closest(".deadline, .subject-field, div.reply") ?? field;
}

/** Says below a field why it was refused, and puts the focus there. What was typed stays. */
export function refuse(field, text) {
  clearRefusal(field.form);
  const id = `refusal-${field.form.getAttribute("id")}`;
  const note = make("p", { id, className: "refusal", role: "alert" }, text);
  note.dataset.local = "";
  endOfRow(field).after(note);
  field.ariaInvalid = "true";
  field.setAttribute("aria-describedby", id);
  field.focus();
}

export function clearRefusal(form) {
  form.querySelector(".refusal")?.remove();
  for (const field of form.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}

document.addEventListener("input", ({ target }) => target.form && clearRefusal(target.form));
