// The pieces that several views show: a memory, its verdict, the layers' bars, a pager.

import { button, h } from "./dom.js";
import { emit, session } from "./session.js";
import { day, number, reason, t } from "./words.js";

const LAYERS = { L1_hybrid: "L1 recall", L2_amplify: "L2 spread", L3_quantum: "L3 quantum", L4_guard: "L4 guard" };

export const layerName = (layer) => t(LAYERS[layer] ?? layer);
export const text = (memory) => memory.content + (memory.truncated ? "…" : "");
export const open = (id) => () => emit("open", id);
export const empty = (words) => h("p", { class: "empty" }, words);
export const warning = (words) => (words ? h("p", { class: "warning" }, words) : null);

export function facts(memory, more) {
  return h(
    "div",
    { class: "facts" },
    memory.verdict && h("span", { class: `badge ${memory.verdict}` }, t(memory.verdict)),
    memory.pinned && h("span", { class: "badge pinned" }, t("pinned")),
    h("span", {}, day(memory.time)),
    memory.speaker && h("bdi", {}, memory.speaker),
    h("span", {}, t(memory.kind ?? "fact")),
    memory.tags?.map((tag) => h("bdi", { class: "tag" }, tag)),
    more,
  );
}

/** The guard's reasons, with each id in them as a link. */
export function reasons(memory) {
  const linked = (words) =>
    words.split(/(at_[a-z0-9]{12,16})/).map((part, n) => (n % 2 ? button(part, open(part), { class: "id" }) : part));
  const all = (memory.reasons ?? []).map(reason);
  if (memory.via) all.push(t("reached from {0} ({1})", memory.via.id, t(memory.via.edge)));
  return h(
    "ul",
    { class: "reasons" },
    all.map((each) => h("li", {}, linked(each))),
  );
}

export function title(memory) {
  const attributes = { class: "text", "data-key": memory.id, "data-id": memory.id, dir: "auto" };
  const current = memory.id === session.selected && "true";
  return button(h("span", {}, text(memory)), open(memory.id), { ...attributes, "aria-current": current });
}

export function card(memory, beside) {
  const body = h("div", {}, title(memory), facts(memory, reasons(memory)));
  return h("li", { class: `card ${memory.verdict === "error" ? "outdated" : ""}` }, body, beside);
}

/** What each layer added to a score, or took from it. `most` is the share that fills a bar. */
export function shares(memory, most) {
  const rows = Object.entries(memory.shares).map(([layer, share]) => [
    h("dt", {}, layerName(layer)),
    h(
      "dd",
      {},
      h(
        "span",
        { class: "track" },
        h("i", { class: `${layer} ${share < 0 ? "less" : ""}`, style: width(share, most) }),
      ),
      h("span", {}, `${share <= -0.05 ? "−" : "+"}${Math.abs(share).toFixed(1)}`),
    ),
  ]);
  return rows.length > 0 && h("dl", { class: "shares", title: t("Each layer's share, against the mean") }, rows);
}

export function timings({ TOTAL, ...layers }) {
  const each = Object.entries(layers).map(([layer, ms]) =>
    h("span", {}, h("i", { class: `dot ${layer}` }), `${layerName(layer)} ${ms}`),
  );
  return h("div", { class: "timings" }, each, h("b", {}, t("{0} ms", TOTAL)));
}

export function pager({ offset, size, total }, go) {
  const step = (label, to) =>
    button(t(label), () => go(to), { disabled: to < 0 || to >= total, "data-key": label.toLowerCase() });
  const place = t("{0}–{1} of {2}", number(offset + 1), number(Math.min(total, offset + size)), number(total));
  const steps = [step("Previous", offset - size), h("span", {}, place), step("Next", offset + size)];
  return total > size && h("div", { class: "row pager" }, steps);
}

const width = (value, most) => ({ width: `${(100 * Math.abs(value)) / most}%` });
