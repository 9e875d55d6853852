// Updates a page in place. What has not changed is not touched, so focus, selection and text stay.
// An element with `data-keep` is left as it is, and one with `data-local` was added by a script.

const LOCAL_ATTRIBUTES = [
  "open", "style", "title", "disabled", "aria-busy", "aria-invalid", "aria-describedby",
  "readonly", "tabindex",
];

const holdsDraft = (node) =>
  [...(node.querySelectorAll?.("textarea, [type=file]") ?? [])].some((field) => field.value);

/** A form is known by its action and an option by its value, so that neither turns into another. */
function nameOf(node) {
  if (node.nodeName === "OPTION") return `OPTION#${node.value}`;
  // A form's `id` property is hidden by its field of that name.
  const key = ["id", "name", "action"].map((name) => node.getAttribute?.(name)).find(Boolean);
  return `${node.nodeName}#${key ?? ""}`;
}

function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !LOCAL_ATTRIBUTES.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
  const typedInto = document.activeElement;
  if ((old === typedInto && old.matches("select, input")) || old === typedInto?.list) return;
  copyAttributes(old, fresh);
  const spare = new Map();
  for (const child of old.childNodes) {
    if (child.hasAttribute?.("data-local")) continue;
    if (!spare.has(nameOf(child))) spare.set(nameOf(child), []);
    spare.get(nameOf(child)).push(child);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = spare.get(nameOf(child))?.shift();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const child of [...spare.values()].flat()) {
    if (!holdsDraft(child) || setAside(child)) child.remove();
  }
  arrange(old, wanted);
}

/** A question that has gone leaves the page. What was typed for it moves to a card of its own. */
function setAside(node) {
  const isAnswer = (form) => form.matches("form.answering, form.reply");
  const forms = [node, ...node.querySelectorAll("form")].filter(isAnswer);
  if (!forms.length || forms.some((form) => form.ariaBusy)) return false;
  for (const form of forms.filter((each) => each.elements.body.value)) {
    const card = document.getElementById("unsent-draft").content.cloneNode(true);
    card.querySelector("textarea").value = form.elements.body.value;
    document.getElementById("unsent").append(card);
    document.getElementById("unsent").scrollIntoView({ block: "nearest" });
  }
  return true;
}

/** Puts the nodes in this order. One that is moved loses focus and selection, so few are. */
function arrange(parent, nodes) {
  const precedes = (node, other) =>
    node.parentNode === parent &&
    (!other || node.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING);
  const elements = nodes.filter((node) => node.nodeType === Node.ELEMENT_NODE);
  elements.reduceRight((next, element, index) => {
    if (precedes(element, next)) return element;
    if (element.contains(document.activeElement)) element.after(...elements.slice(index + 1));
    else parent.insertBefore(element, next);
    return element;
  }, null);
  nodes.reduceRight((next, node) => {
    const placed = node.parentNode === parent && node.nextSibling === next;
    if (node.nodeType !== Node.ELEMENT_NODE && !placed) parent.insertBefore(node, next);
    return node;
  }, null);
}

const top = (element) => element.getBoundingClientRect().top;

/** Notes where these are, and gives a function that says how far they have moved since. */
function follow(elements, most) {
  const places = elements
    .filter((element) => top(element) >= 0 && top(element) < innerHeight)
    .map((element) => [element, top(element)]);
  return () => {
    const shifts = places
      .filter(([element]) => element.isConnected)
      .slice(0, most)
      .map(([element, was]) => top(element) - was)
      .sort((a, b) => a - b);
    // The middle one, since a single row may have moved to the top of its list.
    return shifts[shifts.length >> 1] ?? 0;
  };
}

/** Makes a change, and scrolls so that what the person is looking at stays where it is. */
export function preservingScroll(main, change) {
  const rowsOf = (within) => [...within.querySelectorAll("li[id], tr[id], section[id]")];
  const pane = [...main.querySelectorAll(".beside")].find((each) => each.scrollTop > 0);
  const inPane = pane && follow(rowsOf(pane), 3);
  // The composer below a conversation floats, so it shows nothing of how the page has moved.
  const typing = main.querySelector("textarea:focus:not(.dock *)");
  const rows = scrollY ? rowsOf(main).filter((row) => !pane?.contains(row)) : [];
  const inPage = typing ? follow([typing], 1) : follow(rows, 3);
  const end = () => document.documentElement.scrollHeight - innerHeight;
  const atEnd = !typing && main.querySelector(".chat") && scrollY > 0 && scrollY > end() - 8;
  const newest = () => main.querySelector(".chat")?.lastElementChild;
  const before = newest();
  change();
  if (atEnd && newest() !== before) scrollTo(scrollX, end());
  else scrollBy(0, inPage());
  pane?.scrollBy(0, inPane());
}
