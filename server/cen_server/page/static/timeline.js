// The conversations, the latest first, each from its first turn to its last.

import { button, field, fill, h, select } from "./dom.js";
import { dateInput, empty, facts, firstSteps, pager, pane, speaker, title } from "./parts.js";
import { call, emit } from "./session.js";
import { clock, day, number, t } from "./words.js";

const KINDS = ["fact", "episode", "self", "rule", "task", "prediction", "working"];
const MADE_UP = /^live-|^[0-9a-f-]{20,}$/;

function name({ session, source }) {
  if (!session) return t("Stored");
  if (source) return source.includes(": ") || MADE_UP.test(session) ? source : `${source} · ${session}`;
  return MADE_UP.test(session) ? t("Conversation") : session;
}

function turn(memory, isChat) {
  const isPlain = isChat && memory.verdict !== "error" && !(memory.pinned || memory.superseded_by || memory.conflicts);
  return h(
    "li",
    { class: memory.verdict === "error" ? "outdated" : "" },
    h("span", { class: "quiet" }, clock(memory.time), isChat && h("bdi", {}, speaker(memory))),
    h("div", {}, title(memory), !isPlain && facts(memory, null)),
  );
}

export function timeline(main, kept) {
  const [node, show] = pane();
  const go = async (change) => {
    Object.assign(kept, { offset: 0 }, change);
    until.value = kept.until?.slice(0, 10) ?? "";
    emit("moved");
    await reload();
    main.scrollTop = 0;
  };
  const until = dateInput(kept.until?.slice(0, 10), () => until.validity.valid && go({ until: until.value || null }));
  const chart = (bars) => {
    const most = Math.max(...bars.map((bar) => bar.count));
    const when = (time) => `${day(time)} ${clock(time)}`;
    const isLater = (bar) => kept.until && bar.since >= (kept.until.length > 10 ? kept.until : `${kept.until}T24`);
    const column = (bar) =>
      h(
        "span",
        {
          class: isLater(bar) ? "later" : "",
          title: `${when(bar.since)} – ${when(bar.until)}: ${number(bar.count)}`,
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
  const conversation = (each, offset) => {
    const turns = (memories) => memories.map((memory) => turn(memory, Boolean(each.session)));
    const list = h("ol", { class: "turns" }, turns(each.memories));
    const readOn = async () => {
      more.disabled = true;
      const rest = await call("timeline", { ...kept, offset, skip: list.children.length });
      list.append(...turns(rest.conversations[0].memories));
      [more.disabled, more.hidden] = [false, list.children.length >= each.total];
    };
    const more = button(t("Read on"), readOn, { hidden: each.memories.length >= each.total });
    const times = each.session && [...new Set([clock(each.since), clock(each.until)])].join(" – ");
    const when = h("span", { class: "quiet" }, [day(each.since), times].filter(Boolean).join(", "));
    return h("section", { class: "chat" }, h("h2", {}, h("bdi", {}, name(each)), when), list, more);
  };
  const draw = (page) => [
    page.bars.length > 0 && chart(page.bars),
    page.conversations.map((each, n) => conversation(each, page.offset + n)),
    !page.total && (kept.kind || kept.until ? empty(t("Nothing found.")) : firstSteps()),
    pager(page, (offset) => go({ offset })),
  ];
  const reload = () => show("timeline", kept, draw);
  const kinds = [["", t("All")], ...KINDS.map((kind) => [kind, t(kind)])];
  const kind = select(kinds, kept.kind ?? "", (value) => go({ kind: value || null }));
  fill(main, h("div", { class: "row" }, field(t("Kind"), kind), field(t("Up to"), until)), node);
  return reload;
}
