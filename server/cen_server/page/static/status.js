// Whether the memory is at work, done or broken, with the remedy. It refreshes by itself.

import { fill, h } from "./dom.js";
import { pane } from "./parts.js";
import { number, t } from "./words.js";

const REFRESH_MS = 2000;
const COUNTS = { atoms: "Memories", outdated: "Outdated", retracted: "Forgotten", open_conflicts: "Open conflicts" };
const JOBS = {
  embedder: "Finds memories by meaning",
  judge: "Notices what has changed",
  reranker: "Reads the results",
  tagger: "Picks out facts, rules and tasks",
};
const STATES = {
  off: "Switched off.",
  ready: "Ready.",
  loading: "Loading.",
  downloading: "Downloading, which happens once.",
  absent: "Not downloaded yet. It comes when it is first needed, or with cen-memory models.",
  slow: "Its download is slow, or hangs. Check the network, or set HF_ENDPOINT to a mirror and start again.",
  "no folder": "Its folder is not there: {0}. Put it back, or change the setting {1}.",
  failed: "It does not work. Run cen-memory doctor. The cause: {2}",
};
const BROKEN = ["slow", "no folder", "failed"];

const row = (values) =>
  h(
    "tr",
    {},
    values.map((value) => h("td", {}, value)),
  );

function summary(stats, isGrowing) {
  const explain = (model) => t(STATES[model.state], model.name, model.role, model.cause);
  const failures = Object.entries(stats.failures ?? {}).filter(([name]) => !(name in JOBS));
  const faults = [
    ...stats.models
      .filter((each) => BROKEN.includes(each.state))
      .map((each) => `${t(JOBS[each.role])}: ${explain(each)}`),
    ...failures.map(([, cause]) =>
      t("Some work fails, and is tried again. Run cen-memory doctor. The cause: {0}", cause),
    ),
  ];
  const work = [
    isGrowing && t("New memories are coming in."),
    stats.models.some((each) => ["loading", "downloading"].includes(each.state)) && t("A model is on its way."),
    stats.pending > 0 &&
      t("Steps left until all is searchable by meaning: {0}. Keywords work now.", number(stats.pending)),
  ].filter(Boolean);
  const later = stats.judge !== "off" && stats.unjudged > 0;
  const [state, heading, lines] = faults.length
    ? ["error", "Something is broken", faults]
    : work.length
      ? ["uncertain", "Working", work]
      : ["grounded", "All done", [t("Everything is stored and can be found.")]];
  if (later) lines.push(t("To be compared with older memories in quiet moments: {0}.", number(stats.unjudged)));
  return [
    h(
      "section",
      { class: `state ${state}`, role: "status" },
      h("h2", {}, t(heading)),
      lines.map((each) => h("p", {}, each)),
    ),
    h(
      "dl",
      { class: "tiles" },
      Object.entries(COUNTS).map(([key, name]) => h("div", {}, h("dt", {}, t(name)), h("dd", {}, number(stats[key])))),
    ),
    h("h2", {}, t("Models")),
    h(
      "table",
      {},
      stats.models.map((each) => row([t(JOBS[each.role]), explain(each)])),
    ),
    stats.timings?.TOTAL &&
      h("p", { class: "quiet" }, t("A search here takes about {0} ms.", number(Math.ceil(stats.timings.TOTAL.p50)))),
  ];
}

export function status(main) {
  const [node, show] = pane();
  let [mentions, shown, timer] = [Infinity, "", null];
  const draw = (stats) => {
    const drawn = h("div", {}, summary(stats, stats.mentions > mentions));
    mentions = stats.mentions;
    // The same words are left in place, so that they can be selected, and a screen reader does not repeat them.
    if (drawn.textContent === shown) return null;
    shown = drawn.textContent;
    return drawn;
  };
  const reload = async () => {
    clearTimeout(timer);
    if (!node.isConnected) return;
    if (!document.hidden) await show("status", {}, draw);
    clearTimeout(timer);
    timer = setTimeout(reload, REFRESH_MS);
  };
  fill(main, node);
  return reload;
}
