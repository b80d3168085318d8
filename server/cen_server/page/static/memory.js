// One memory in full, and what can be done to it.

import * as acts from "./acts.js";
import { actButton, button, h } from "./dom.js";
import { graph, neighbours } from "./graph.js";
import { facts, marked, open, reasons, text, warning } from "./parts.js";
import { session } from "./session.js";
import { day, t } from "./words.js";

function actions(memory) {
  const isCurrent = memory.verdict !== "error";
  const act = (label, key, run, more) => actButton(t(label), () => run(memory), { "data-key": key, ...more });
  return h(
    "div",
    { class: "row" },
    isCurrent && memory.kind !== "self" && act(memory.pinned ? "Unpin" : "Pin", "pin", acts.pin),
    isCurrent && [act("Correct", "correct", acts.correct), act("Forget", "forget", acts.forget)],
    memory.restorable && act("Restore", "forget", acts.restore),
    act("Erase", "erase", acts.erase, { class: "erase" }),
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

/** `words` are the parts of it that led here. */
export function details(memory, words) {
  const edges = neighbours(memory);
  const list = (items) => h("ol", { class: "entries" }, items);
  const link = (each) => entry(each, each.inward ? `${t(each.relation)} →` : `→ ${t(each.relation)}`);
  const conflicts = memory.links.filter((each) => each.relation === "contradicts").map((each) => each.id);
  for (const each of memory.links) session.quotes[each.id] = each.content;
  const close = button("×", open(null), { class: "close", "aria-label": t("Close") });
  return [
    h("div", { class: "row summary" }, h("code", {}, memory.id), close),
    h("p", { class: "whole", dir: "auto", tabindex: memory.content.length > 500 && 0 }, marked(memory.content, words)),
    facts(memory),
    reasons({ ...memory, conflicts }),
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
