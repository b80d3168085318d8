// The open conflicts, to be settled one by one or in bulk.

import { tell } from "./acts.js";
import { actButton, ask, fill, h } from "./dom.js";
import { cards, empty, facts, pager, pane, quoted, title } from "./parts.js";
import { call, emit, session } from "./session.js";
import { number, t } from "./words.js";

const KEEP = { newer: "Keep the newer", older: "Keep the older", both: "Keep both" };
const MOST_AT_ONCE = 100;

const ids = (pair) => pair.map((memory) => memory.id);
const needsALook = (pair) => pair.some((each) => each.pinned || !each.time || ["rule", "self"].includes(each.kind));

/** Returns the words of each text that lie between what the two have in common at their beginning and their end. */
function differences(pair) {
  const [one, other] = pair.map((memory) => memory.content.match(/[\p{Script=Han}]|[\p{L}\p{N}]+|[^]/gu));
  let [start, end] = [0, 0];
  while (start < Math.min(one.length, other.length) && one[start] === other[start]) start++;
  while (start + end < Math.min(one.length, other.length) && one.at(-1 - end) === other.at(-1 - end)) end++;
  return [one, other].map((words) => (start + end < 4 ? [] : [words.slice(start, words.length - end).join("")]));
}

export function conflicts(main, kept) {
  const [node, show] = pane();
  const ticked = new Map();
  let isAll = false;

  const settleOne = async (pair, keep) => {
    const done = await call("settle", { keep, pairs: [ids(pair)] });
    ticked.delete(String(ids(pair)));
    const [newer, older] = pair.map((each) => quoted(each.content));
    const told = keep === "both" ? t("Kept both {0} and {1}.", newer, older) : t("Kept {0}.", { newer, older }[keep]);
    tell(done.settled ? told : t("It has changed since you opened it, so nothing was done."), done);
  };

  const settleMany = (page, keep) => {
    const pairs = [...ticked.values()].filter((pair) => keep === "both" || !needsALook(pair)).slice(0, MOST_AT_ONCE);
    const [body, count] = isAll ? [{ through: page.through }, page.total] : [{ pairs: pairs.map(ids) }, ticked.size];
    const question = [
      h("p", {}, t("Conflicts to settle: {0}. What loses stays in the history.", number(count))),
      keep !== "both" && h("p", {}, t("Those with a pin, a rule or an undated memory are left for you to look at.")),
    ];
    ask(t(KEEP[keep]), question, t("Settle"), async () => {
      const done = await call("settle", { keep, ...body });
      for (const pair of isAll ? ticked.values() : pairs) ticked.delete(String(ids(pair)));
      isAll = false;
      const left = count > done.settled ? t("Left open: {0}.", number(count - done.settled)) : "";
      return () => tell(`${t("Settled: {0}.", number(done.settled))} ${left}`, done);
    });
  };

  const draw = (page) => {
    if (!page.total) return empty(t("No open conflicts."));
    const tick = (pair, isOn) => (isOn ? ticked.set(String(ids(pair)), pair) : ticked.delete(String(ids(pair))));
    const update = () => {
      page.pairs.forEach((pair, n) => (boxes[n].checked = isAll || ticked.has(String(ids(pair)))));
      all.checked = isAll;
      fill(count, !isAll && ticked.size > 0 && t("Ticked: {0}", number(ticked.size)));
      for (const each of bulk) each.disabled = !(isAll || ticked.size);
    };
    const onTick = () => {
      isAll = false;
      page.pairs.forEach((pair, n) => tick(pair, boxes[n].checked));
      update();
    };
    const onAll = () => {
      isAll = all.checked;
      ticked.clear();
      update();
    };
    const boxes = page.pairs.map(() => h("input", { type: "checkbox", "aria-label": t("Select"), onchange: onTick }));
    const [all, count] = [h("input", { type: "checkbox", onchange: onAll }), h("span", { class: "quiet" })];
    const bulk = Object.entries(KEEP).map(([keep, label]) =>
      actButton(t(label), () => settleMany(page, keep), { "data-key": `bulk-${keep}` }),
    );
    const card = (pair, n) => {
      const [isDated, marks] = [pair.every((each) => each.time), differences(pair)];
      const keep = (label, which) => actButton(t(label), () => settleOne(pair, which));
      const side = (memory, place) =>
        h(
          "div",
          {},
          isDated && h("span", { class: "quiet" }, t(place ? "Older" : "Newer")),
          title(memory, marks[place]),
          facts({ ...memory, conflicts: null }),
          session.write && keep("Keep this one", place ? "older" : "newer"),
        );
      const both = session.write && h("div", { class: "row" }, boxes[n], keep("Keep both", "both"));
      return h("li", { class: "card pair" }, pair.map(side), both);
    };
    update();
    const everything = h("label", { class: "field" }, all, t("Select all {0}", number(page.total)));
    return [
      session.write && h("div", { class: "row summary" }, everything, count, h("div", { class: "row" }, bulk)),
      cards(page.pairs.map(card)),
      pager(page, turnTo),
    ];
  };
  const reload = () => show("conflicts", kept, draw);
  const turnTo = async (offset) => {
    kept.offset = offset;
    emit("moved");
    await reload();
    main.scrollTop = 0;
  };
  fill(main, node);
  return reload;
}
