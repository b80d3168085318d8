// The pieces that several views show: a memory, why it is believed, a pager.

import { button, fill, h, keepingFocus } from "./dom.js";
import { emit, latest, session } from "./session.js";
import { day, number, reason, t } from "./words.js";

export const text = (memory) => memory.content + (memory.truncated ? "…" : "");
export const quoted = (words) => t("“{0}”", words.length > 90 ? `${words.slice(0, 90)}…` : words);
export const open = (id, words) => () => emit("open", { id, words });
export const empty = (words) => h("p", { class: "empty" }, words);
export const warning = (words) => (words ? h("p", { class: "warning" }, words) : null);
export const cards = (items) => h("ul", { class: "cards" }, items);

export const dateInput = (value, onchange) =>
  h("input", { type: "date", value, min: "1000-01-01", max: "9000-01-01", onchange });

/** Returns the node of a view's content, and a function that calls the server and draws the reply there. */
export function pane() {
  const node = h("div", { class: "content", tabindex: -1 });
  const load = latest();
  const show = async (name, body, draw) => {
    node.ariaBusy = true;
    try {
      const data = await load(name, body);
      const drawn = data && draw(data);
      if (drawn) keepingFocus(() => fill(node, drawn), node);
    } finally {
      node.ariaBusy = false;
    }
  };
  return [node, show];
}

export function firstSteps() {
  const step = (words, command) => h("li", {}, t(words), command && h("code", {}, command));
  return h(
    "section",
    { class: "steps" },
    h("h2", {}, t("This vault is empty. Three steps fill it:")),
    h(
      "ol",
      {},
      step("Connect an agent.", "cen-memory install claude-code --hooks"),
      step("Tell it something, or add a line here."),
      step("Bring in your chats and notes.", "cen-memory import ~/Downloads/export.zip"),
    ),
  );
}

/** Returns a text with each of these `words` marked. */
export function marked(whole, words = []) {
  const escaped = words.filter(Boolean).map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (!escaped.length) return whole;
  const parts = whole.split(new RegExp(`(${escaped.sort((a, b) => b.length - a.length).join("|")})`));
  return parts.map((part, n) => (n % 2 ? h("mark", {}, part) : part));
}

/** Returns the word for how a memory stands, and its colour. Most were said once, which needs no word. */
function standing(memory) {
  if (memory.verdict === "error") return [memory.reasons?.[0] === "retracted" ? "forgotten" : "outdated", "error"];
  if (memory.superseded_by) return ["changed since", "uncertain"];
  if (memory.conflicts?.length) return ["in dispute", "uncertain"];
  return memory.verdict === "grounded" && ["confirmed", "grounded"];
}

export function facts(memory, when = day(memory.time)) {
  const badge = ([word, colour]) => h("span", { class: `badge ${colour}` }, t(word));
  return h(
    "div",
    { class: "facts" },
    [standing(memory), memory.pinned && ["pinned", "pinned"], memory.state && [memory.state, "state"]]
      .filter(Boolean)
      .map(badge),
    when && h("span", {}, when),
    memory.speaker && h("bdi", {}, speaker(memory)),
    h("span", {}, t(memory.kind ?? "fact")),
    memory.tags?.map((tag) => h("bdi", { class: "tag" }, tag)),
  );
}

export const speaker = ({ speaker = "user" }) => (["user", "assistant"].includes(speaker) ? t(speaker) : speaker);

/** Returns some words with each id in them as a quotation that opens its memory. */
export const linked = (words) =>
  words.split(/(at_[a-z2-7]{16})/).map((part, n) => {
    if (n % 2 === 0) return part;
    return part in session.quotes
      ? button(quoted(session.quotes[part]), open(part), { class: "id" })
      : t("another memory");
  });

/** Why it is believed, or not, after any `first` reasons. */
export function reasons(memory, first = []) {
  const against = [memory.superseded_by, ...(memory.conflicts ?? [])].filter(Boolean);
  const isQuoted = memory.reasons?.some((each) => each.startsWith("later: "));
  const all = [
    ...first,
    ...(memory.reasons ?? [])
      .filter((each) => !(against.length && /^(superseded|in open conflict)/.test(each)))
      .map(reason),
    ...(isQuoted ? [] : against.map((id) => t("at odds with {0}", id))),
  ];
  return h(
    "ul",
    { class: "reasons" },
    all.map((each) => h("li", {}, linked(each))),
  );
}

export function title(memory, words = memory.words, shown = text(memory)) {
  const attributes = { class: "text", "data-key": memory.id, "data-id": memory.id, dir: "auto" };
  const current = memory.id === session.selected && "true";
  const part = memory.truncated ? memory.content.split(" … ") : [];
  const label = h("span", {}, marked(shown, words));
  return button(label, open(memory.id, part), { ...attributes, "aria-current": current });
}

export function card(memory, why) {
  const body = h("div", {}, title(memory), facts(memory), reasons(memory, why));
  return h("li", { class: `card ${memory.verdict === "error" ? "outdated" : ""}` }, body);
}

export function pager({ offset, size, total }, go) {
  const step = (label, to) =>
    button(t(label), () => go(to), { disabled: to < 0 || to >= total, "data-key": label.toLowerCase() });
  const place = t("{0}–{1} of {2}", number(offset + 1), number(Math.min(total, offset + size)), number(total));
  const steps = [step("Previous", offset - size), h("span", {}, place), step("Next", offset + size)];
  return total > size && h("div", { class: "row pager" }, steps);
}
