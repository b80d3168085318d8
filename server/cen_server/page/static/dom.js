// Builds elements. A string always becomes a text node, so no memory can be markup.

import { t } from "./words.js";

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** Replaces a node's children. Lists are flattened, and what is false or missing is left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, more = {}) => h("button", { type: "button", onclick, ...more }, label);

let isActing = false;

/** A button that writes. The second click of a double one, a held key, and a click during another act do nothing. */
export function actButton(label, act, more = {}) {
  const once = async (event) => {
    if (event.detail > 1 || isActing) return;
    isActing = true;
    try {
      await act();
    } finally {
      isActing = false;
    }
  };
  return button(label, once, {
    onkeydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
    ...more,
  });
}

export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

export function select(options, chosen, onchange, more = {}) {
  const items = options.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", { onchange: (event) => onchange(event.target.value), ...more }, items);
}

export function form(onsubmit, attributes, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return h("form", { onsubmit: submit, ...attributes }, children);
}

/** Runs `draw`, and gives the focus back to the element with the same `data-key`, or else to `fallback`. */
export function keepingFocus(draw, fallback) {
  const before = document.activeElement;
  draw();
  if (before.isConnected) return;
  const same = before.dataset.key && document.querySelector(`[data-key="${CSS.escape(before.dataset.key)}"]:enabled`);
  (same || fallback)?.focus({ preventScroll: true });
}

/** Shows a modal question. `act` runs on a yes; if it fails, the dialog stays, with what was typed, and says why. */
export function ask(title, body, label, act, style = "primary") {
  const failure = h("p", { class: "warning", role: "alert", hidden: true });
  const yes = h("button", { class: style }, label);
  const run = async () => {
    if (yes.disabled) return;
    yes.disabled = true;
    try {
      const then = await act();
      dialog.close();
      await then();
    } catch (error) {
      if (!dialog.open) throw error;
      fill(failure, error.message).hidden = yes.disabled = false;
      yes.focus();
    }
  };
  const buttons = h(
    "div",
    { class: "row end" },
    button(t("Cancel"), () => dialog.close()),
    yes,
  );
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    form(run, {}, h("h2", {}, title), body, failure, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** Shows one line at the foot of the page. One of no `kind` goes by itself. */
export function notify(text, kind = "") {
  const close = button("×", () => message.remove(), { "aria-label": t("Close") });
  const message = h("p", { class: kind }, text, close);
  fill(document.getElementById("notice"), message);
  if (!kind) setTimeout(() => message.remove(), 20_000);
}
