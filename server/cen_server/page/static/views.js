// The four views. Each fills `main`, and returns the function that loads it again. `kept` outlives a view.

import { ask, button, field, fill, form, h, keepingFocus, notify, select } from "./dom.js";
import { card, empty, facts, layerName, pager, shares, timings, title, warning } from "./parts.js";
import { call, emit, latest, session } from "./session.js";
import { day, number, t } from "./words.js";

const KINDS = ["fact", "episode", "self", "rule", "task", "prediction", "working"];
const MOST_RESULTS = 100;
const NOTHING_YET = "This vault is empty. Let an agent store something, or run cen-memory import.";

const cards = (items) => h("ul", { class: "cards" }, items);
const section = (name, memories) => memories.length > 0 && [h("h2", {}, t(name)), cards(memories.map((m) => card(m)))];
const dateInput = (value, changed) =>
  h("input", { type: "date", value, min: "1000-01-01", max: "9000-01-01", onchange: changed });

/** Returns the node of a view's content, and a function that calls the server and draws the reply there. */
function pane() {
  const node = h("div", { class: "content", tabindex: -1 });
  const load = latest();
  const show = async (name, body, draw) => {
    node.ariaBusy = true;
    try {
      const data = await load(name, body);
      if (data) keepingFocus(() => fill(node, draw(data)), node);
    } finally {
      node.ariaBusy = false;
    }
  };
  return [node, show];
}

function search(main, kept) {
  const [node, show] = pane();
  const label = t("Ask in plain words, in any language");
  const query = h("input", { type: "search", id: "query", value: kept.query, placeholder: label, "aria-label": label });
  query.autocomplete = "off";
  const asOf = dateInput(kept.as_of, () => asOf.validity.valid && run());
  const deep = h("input", { type: "checkbox", checked: kept.deep, onchange: () => run() });
  const run = (top_k = 10) => {
    Object.assign(kept, { query: query.value.trim(), as_of: asOf.value || null, deep: deep.checked, top_k });
    return reload();
  };
  const recent = ({ memories }) => section("Latest", memories) || empty(t(NOTHING_YET));
  const results = (found) => {
    const most = Math.max(1, ...found.results.flatMap((each) => Object.values(each.shares).map(Math.abs)));
    const hasMore = found.results.length === kept.top_k && kept.top_k < MOST_RESULTS;
    const answerable = h("b", {}, t("{0}% likely to hold the answer", Math.round(100 * found.answerable)));
    return [
      h("div", { class: "row summary", role: "status" }, answerable, timings(found.timings)),
      warning(found.degraded),
      found.results.length ? cards(found.results.map((m) => card(m, shares(m, most)))) : empty(t("Nothing found.")),
      hasMore &&
        h(
          "div",
          { class: "row pager" },
          button(t("More"), () => run(kept.top_k + 10), { "data-key": "more" }),
        ),
      section("Withheld by the guard", found.withheld),
      section("Self memories", found.self),
    ];
  };
  const reload = () => (kept.query || kept.as_of ? show("search", kept, results) : show("timeline", {}, recent));
  const options = [field(t("As of"), asOf), h("label", { class: "field" }, deep, t("Read closely (slower)"))];
  const line = h("div", { class: "row query" }, query, h("button", { class: "primary" }, t("Search")));
  fill(main, form(run, { role: "search" }, line, h("div", { class: "row" }, options)), node);
  return reload;
}

function timeline(main, kept) {
  const [node, show] = pane();
  const go = async (change) => {
    Object.assign(kept, { offset: 0 }, change);
    until.value = kept.until ?? "";
    await reload();
    main.scrollTop = 0;
  };
  const until = dateInput(kept.until, () => until.validity.valid && go({ until: until.value || null }));
  const kinds = [["", t("All")], ...KINDS.map((kind) => [kind, t(kind)])];
  const chart = (bars) => {
    const most = Math.max(...bars.map((bar) => bar.count));
    const column = (bar) =>
      h(
        "span",
        {
          class: kept.until && bar.since > kept.until ? "later" : "",
          title: `${day(bar.since)} – ${day(bar.until)}: ${number(bar.count)}`,
          onclick: () => go({ until: bar.until }),
        },
        bar.count > 0 && h("i", { style: { height: `${Math.max(4, (100 * bar.count) / most)}%` } }),
      );
    const ends = [bars[0].since, bars.at(-1).until].map((end) => h("span", {}, day(end)));
    // The date field does by keyboard what a click on a bar does.
    return h(
      "figure",
      { "aria-hidden": "true" },
      h("div", { class: "bars" }, bars.map(column)),
      h("figcaption", {}, ends),
    );
  };
  const draw = (page) => {
    const days = new Map();
    for (const memory of page.memories) days.set(day(memory.time), [...(days.get(day(memory.time)) ?? []), memory]);
    return [
      page.bars.length > 0 && chart(page.bars),
      [...days].map(([name, memories]) => [h("h2", {}, name), cards(memories.map((each) => card(each)))]),
      !page.total && empty(t(kept.kind || kept.until ? "Nothing found." : NOTHING_YET)),
      pager(page, (offset) => go({ offset })),
    ];
  };
  const reload = () => show("timeline", kept, draw);
  const kind = select(kinds, kept.kind ?? "", (value) => go({ kind: value || null }));
  fill(main, h("div", { class: "row" }, field(t("Kind"), kind), field(t("Up to"), until)), node);
  return reload;
}

function conflicts(main, kept) {
  const [node, show] = pane();
  const KEEP = { newer: "Keep the newer", older: "Keep the older", both: "Keep both" };
  const choices = (choose, key) =>
    Object.entries(KEEP).map(([keep, label]) => button(t(label), () => choose(keep), { "data-key": `${key}-${keep}` }));
  const done = ({ settled }) => {
    notify(t("Settled: {0}", number(settled)));
    emit("changed");
  };
  const draw = (page) => {
    if (!page.total) return empty(t("No open conflicts."));
    const ids = page.pairs.map((pair) => pair.map((memory) => memory.id));
    const boxes = ids.map(() => h("input", { type: "checkbox", "aria-label": t("Select"), onchange: () => count() }));
    const all = h("input", { type: "checkbox", onchange: () => count(all.checked) });
    const chosen = () => ids.filter((_, n) => boxes[n].checked);
    const count = (every) => {
      if (every !== undefined) for (const box of boxes) box.checked = every;
      all.checked = every ?? chosen().length === page.total;
      for (const each of bulk) each.disabled = !chosen().length;
    };
    const bulk = choices((keep) => {
      const [body, amount] = all.checked
        ? [{ through: page.through }, page.total]
        : [{ pairs: chosen() }, chosen().length];
      const question = h("p", {}, t("Conflicts to settle: {0}. What loses stays in the history.", number(amount)));
      ask(t(KEEP[keep]), question, t("Settle"), async () => done.bind(null, await call("settle", { keep, ...body })));
    }, "bulk");
    const side = (memory, n) =>
      h(
        "div",
        {},
        h("span", { class: "quiet" }, t(n ? "Older" : "Newer")),
        title(memory),
        facts({ ...memory, verdict: null }),
      );
    const pair = (memories, n) => {
      const settle = async (keep) => done(await call("settle", { keep, pairs: [ids[n]] }));
      const actions = session.write && h("div", { class: "row" }, boxes[n], choices(settle, n));
      return h("li", { class: "card pair" }, memories.map(side), actions);
    };
    count();
    const everything = h("label", { class: "field" }, all, t("Select all {0}", number(page.total)));
    return [
      session.write && h("div", { class: "row summary" }, everything, h("div", { class: "row" }, bulk)),
      cards(page.pairs.map(pair)),
      pager(page, turnTo),
    ];
  };
  const reload = () => show("conflicts", kept, draw);
  const turnTo = async (offset) => {
    kept.offset = offset;
    await reload();
    main.scrollTop = 0;
  };
  fill(main, node);
  return reload;
}

function status(main) {
  const [node, show] = pane();
  const COUNTS = {
    atoms: "Memories",
    edges: "Edges",
    outdated: "Outdated",
    retracted: "Forgotten",
    open_conflicts: "Open conflicts",
    pending: "Awaiting a model",
    unjudged: "Not yet judged",
  };
  const tiles = (pairs) =>
    h(
      "dl",
      { class: "tiles" },
      pairs.map(([name, value]) => h("div", {}, h("dt", {}, t(name)), h("dd", {}, value))),
    );
  const row = (cell, values) =>
    h(
      "tr",
      {},
      values.map((value) => h(cell, {}, value)),
    );
  const table = (times) =>
    h(
      "table",
      {},
      row("th", [t("Layer"), t("Last"), "p50", "p95"]),
      Object.entries(times).map(([layer, { last, p50, p95 }]) =>
        row("td", [
          [h("i", { class: `dot ${layer}` }), layerName(layer)],
          ...[last, p50, p95].map((ms) => ms.toFixed(1)),
        ]),
      ),
    );
  const draw = (stats) => [
    Object.entries(stats.failures ?? {}).map(([name, cause]) => warning(`${name}: ${cause}`)),
    tiles(Object.entries(COUNTS).map(([key, name]) => [name, number(stats[key])])),
    h("h2", {}, t("Tiers")),
    tiles(Object.entries(stats.tiers).map(([tier, count]) => [tier, number(count)])),
    h("h2", {}, t("Time of each layer, in ms, for the searches on this page")),
    stats.timings ? table(stats.timings) : empty(t("No search yet.")),
    h("h2", {}, t("Models")),
    h("p", {}, t("Embedder: {0}", stats.embedding.model), !stats.ready && ` (${t("not loaded")})`),
    h("p", {}, t("Judge: {0}", t(stats.judge))),
  ];
  fill(main, node);
  return () => show("stats", {}, draw);
}

export const VIEWS = { Search: search, Timeline: timeline, Conflicts: conflicts, Status: status };
