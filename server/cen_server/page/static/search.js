// A search: the answer's history, the results with why each came, and what was withheld.

import { button, field, fill, form, h } from "./dom.js";
import { card, cards, dateInput, empty, open, pane, quoted, text, warning } from "./parts.js";
import { emit } from "./session.js";
import { day, t } from "./words.js";

const MOST_RESULTS = 100;
const WAYS = {
  follows: "it was said next to {0}",
  "shares a word": "it shares a name with {0}",
  replaces: "it replaces {0}",
  supersedes: "it updates {0}",
  contradicts: "it is at odds with {0}",
  restates: "it says the same as {0}",
};

function why(result) {
  const found = [
    result.answers && t("it reads as an answer"),
    result.words.length > 0 && t("it has your words {0}", result.words.slice(0, 4).map(quoted).join(" ")),
    result.via && t(WAYS[result.via.edge] ?? "it is linked to {0}", result.via.id),
  ].filter(Boolean);
  return found.length || result.score === undefined ? found : [t("it is close in meaning")];
}

function history(values) {
  const value = (each, n) =>
    h(
      "li",
      { class: n < values.length - 1 ? "outdated" : "" },
      h("span", { class: "quiet" }, day(each.time)),
      button(h("span", {}, text(each)), open(each.id), { class: "text", dir: "auto" }),
    );
  return h("ol", { class: "history", "aria-label": t("History") }, values.map(value));
}

function verdict(likelihood) {
  if (likelihood >= 0.7) return t("The answer is very likely here.");
  return t(likelihood >= 0.4 ? "The answer may be here." : "Probably nothing here answers it. These come nearest.");
}

export function search(main, kept) {
  const [node, show] = pane();
  const label = t("Ask in plain words, or give a #tag or an id");
  const query = h("input", { type: "search", id: "query", value: kept.query, placeholder: label, "aria-label": label });
  query.autocomplete = "off";
  const asOf = dateInput(kept.as_of, () => asOf.validity.valid && run());
  const deep = h("input", { type: "checkbox", checked: kept.deep, onchange: () => run() });
  const run = (top_k = 10) => {
    Object.assign(kept, { query: query.value.trim(), as_of: asOf.value || null, deep: deep.checked, top_k });
    emit("moved");
    return reload();
  };
  const section = (name, memories) =>
    memories?.length > 0 && [h("h2", {}, t(name)), cards(memories.map((m) => card(m)))];
  const draw = (found) => {
    const results = found.results.filter((each) => !found.tagged?.some((other) => other.id === each.id));
    const hasMore = found.results.length === kept.top_k && kept.top_k < MOST_RESULTS;
    const more = button(t("More"), () => run(kept.top_k + 10), { "data-key": "more" });
    const isEmpty = ["results", "tagged", "forgotten", "withheld", "self"].every((name) => !found[name]?.length);
    return [
      section("With this tag", found.tagged),
      results.length > 0 && "answerable" in found && h("h2", { role: "status" }, verdict(found.answerable)),
      found.degraded && warning(t("A model is not at work, so this search saw less. See Status.")),
      found.history?.length > 0 && history(found.history),
      cards(results.map((each) => card(each, why(each)))),
      isEmpty && empty(t("Nothing found.")),
      hasMore && h("div", { class: "row pager" }, more),
      section("No longer true", found.withheld),
      section("Forgotten", found.forgotten),
      section("Self memories", found.self),
    ];
  };
  const reload = async () => (kept.query || kept.as_of ? show("search", kept, draw) : fill(node));
  const options = [field(t("As of"), asOf), h("label", { class: "field" }, deep, t("Read closely (slower)"))];
  const line = h("div", { class: "row query" }, query, h("button", { class: "primary" }, t("Search")));
  fill(main, form(run, { role: "search" }, line, h("div", { class: "row" }, options)), node);
  return reload;
}
