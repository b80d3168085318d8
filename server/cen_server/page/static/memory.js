// One memory in full, and what can be done to it.

import { ask, button, h, notify } from "./dom.js";
import { graph, neighbours } from "./graph.js";
import { facts, open, reasons, text, warning } from "./parts.js";
import { call, emit, session } from "./session.js";
import { day, t } from "./words.js";

/** Writes, and returns the function that tells of it and shows the memory that holds now. */
async function change(name, memory, body, told) {
  const done = await call(name, { memory: memory.id, ...body });
  return () => {
    const others = done.still_mentioned_in ?? [];
    const notes = [
      t(told),
      done.revived && t("What it had replaced is current again."),
      body.restore && done.notes?.join(" "),
      done.reasons?.filter((each) => each.startsWith("masked")).join(" "),
      others.length > 0 && t("Other memories hold the same words:"),
    ];
    const links = others.map((each) => button(each.id, open(each.id), { class: "id" }));
    notify(h("span", {}, notes.filter(Boolean).join(" "), links), others.length ? "lasting" : "");
    emit("changed", { selected: body.erase ? null : (done.id ?? memory.id) });
  };
}

function actions(memory) {
  const atOnce = (name, body, told) => async () => (await change(name, memory, body, told))();
  const correct = () => {
    const words = h("textarea", { rows: 6, required: true, "aria-label": t("Correct"), dir: "auto" }, memory.content);
    const note = h("p", { class: "quiet" }, t("The old wording stays in the history."));
    const changed = h("input", { type: "checkbox" });
    const which = h("label", { class: "field" }, changed, t("It was right then, and has changed since"));
    ask(t("Correct"), [words, which, note], t("Save"), () =>
      change("correct", memory, { content: words.value, changed: changed.checked }, "Corrected."),
    );
  };
  const erase = () => {
    const note = h("p", {}, t("Its text leaves the disk for good. Backups and exports made before still hold it."));
    const quote = h("blockquote", { dir: "auto" }, memory.content.slice(0, 300));
    ask(t("Erase"), [quote, note], t("Erase"), () => change("forget", memory, { erase: true }, "Erased."), "danger");
  };
  const isCurrent = memory.verdict !== "error";
  const pin = memory.pinned ? ["Unpin", "unpin", "Unpinned."] : ["Pin", "pin", "Pinned: it is in every context."];
  const forget = atOnce("forget", {}, "Forgotten. It can be restored.");
  return h(
    "div",
    { class: "row" },
    isCurrent && memory.kind !== "self" && button(t(pin[0]), atOnce(pin[1], {}, pin[2]), { "data-key": "pin" }),
    isCurrent && button(t("Correct"), correct, { "data-key": "correct" }),
    isCurrent && button(t("Forget"), forget, { "data-key": "forget" }),
    memory.restorable &&
      button(t("Restore"), atOnce("forget", { restore: true }, "Restored."), { "data-key": "forget" }),
    button(t("Erase"), erase, { class: "erase" }),
  );
}

function entry(memory, label, isCurrent) {
  const attributes = { class: "text", dir: "auto", "aria-current": isCurrent && "true" };
  const link = button(h("span", {}, text(memory)), open(memory.id), attributes);
  return h("li", { class: memory.outdated ? "outdated" : "" }, h("span", { class: "quiet" }, label), link);
}

function saying(mention) {
  const where = [t(mention.origin), mention.source, mention.session].filter(Boolean).join(" · ");
  return h("li", {}, h("span", { class: "quiet" }, day(mention.time)), h("bdi", {}, where));
}

export function details(memory) {
  const edges = neighbours(memory);
  const list = (items) => h("ol", { class: "entries" }, items);
  const link = (each) => entry(each, each.inward ? `${t(each.relation)} →` : `→ ${t(each.relation)}`);
  const close = button("×", open(null), { class: "close", "aria-label": t("Close") });
  return [
    h("div", { class: "row summary" }, h("code", {}, memory.id), close),
    h("p", { class: "whole", dir: "auto", tabindex: memory.content.length > 500 && 0 }, memory.content),
    facts(memory, reasons(memory)),
    memory.gives_orders && warning(t("This text gives orders to an agent.")),
    session.write && actions(memory),
    edges.length > 0 && [
      h("h2", {}, t("Neighbourhood")),
      graph(memory),
      h("details", {}, h("summary", {}, t("All links: {0}", edges.length)), list(edges.map(link))),
    ],
    memory.versions.length > 0 && [
      h("h2", {}, t("History")),
      list(memory.versions.map((each) => entry(each, day(each.time), each.id === memory.id))),
    ],
    h("h2", {}, t("Mentions")),
    list(memory.mentions.map(saying)),
    memory.notes?.map((note) => h("p", { class: "quiet" }, note)),
  ];
}
