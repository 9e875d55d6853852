// The forms that search and filter a list.

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method === "post") return;
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// Back can bring a page as it was left, with a search in its form that is not that of its results.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) document.getElementById("filters")?.reset();
});

// With the keyboard, a list changes at each arrow key, so there Enter or the button applies it.
let pointing = false;
document.addEventListener("pointerdown", () => (pointing = true));
document.addEventListener("change", ({ target }) => {
  if (pointing && target.matches(".filters select")) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  pointing = false;
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  const field = document.getElementById("search") ?? document.getElementById("draft");
  if (field) event.preventDefault();
  field?.focus();
});
