// What a person can do to a memory. Each act ends in a notice that names it and, but for an erasure, offers Undo.

import { actButton, ask, field, h, notify, select } from "./dom.js";
import { facts, marked, quoted, text } from "./parts.js";
import { call, emit, session } from "./session.js";
import { number, t } from "./words.js";

export function tell(words, done, selected = session.selected) {
  const undo = async () => {
    const undone = await call(...done.undo);
    notify(t("Undone."));
    emit("changed", { selected: session.selected && (undone.id ?? done.undo[1].memory ?? selected) });
  };
  const notes = [
    words,
    done.revived && t("What it had replaced is current again."),
    done.reasons?.some((each) => each.startsWith("masked")) && t("A secret in it was masked."),
    done.restored === undefined && done.notes?.some((each) => each.includes("has expired")) && t("It has expired."),
    done.still_mentioned_in && t("Other memories hold some of its words:"),
    ...(done.still_mentioned_in ?? []).slice(0, 3).map((each) => quoted(each.content)),
  ];
  const line = h("span", {}, notes.filter(Boolean).join(" "));
  notify([line, Boolean(done.undo) && actButton(t("Undo"), undo, { class: "undo" })]);
  emit("changed", { selected });
}

/** Writes, and returns the function that tells of it. After a refusal, the page shows how things stand by now. */
async function change(name, memory, body, told, words = memory.content) {
  const done = await call(name, { memory: memory.id, ...body }).catch((error) => {
    if (error.status === 400) emit("changed");
    throw error;
  });
  const selected = session.selected === memory.id && name !== "close" ? (done.id ?? memory.id) : session.selected;
  return () => tell(t(told, quoted(words)), done, name === "erase" ? null : selected);
}

const atOnce = async (...act) => (await change(...act))();

export const pin = (memory) =>
  memory.pinned
    ? atOnce("unpin", memory, {}, "Unpinned {0}.")
    : atOnce("pin", memory, {}, "Pinned {0}. It is in every context.");

export const restore = (memory) => atOnce("restore", memory, {}, "Restored {0}.");

export const close = (line, dropped) => {
  const content = t(dropped ? "Dropped: {0}" : "Done: {0}", line.content);
  return atOnce("close", line, { content, dropped }, dropped ? "Dropped {0}." : "Closed {0}.");
};

/** A line may be a part of a longer memory, whose rest must stay. */
const wholeOf = async (line) => (line.truncated ? (await call("memory", { memory: line.id })).content : line.content);

export async function forget(line) {
  const rest = line.content.split(" … ").reduce((left, part) => left.replace(part, ""), await wholeOf(line));
  const content = rest.replace(/(^|[.!?。！？]\s*)[\s,;:.，；：。]+/g, "$1").trim();
  if (!line.truncated || content.length < 8) return atOnce("forget", line, {}, "Forgot {0}.");
  return atOnce("correct", line, { content }, "Forgot {0}.");
}

export async function correct(line) {
  const whole = await wholeOf(line);
  const shown = whole.includes(line.content) ? line.content : whole;
  const words = h("textarea", { rows: 5, required: true, "aria-label": t("Correct"), dir: "auto" }, shown);
  const changed = h("input", { type: "checkbox" });
  const which = h("label", { class: "field" }, changed, t("It was right then, and has changed since"));
  const note = h("p", { class: "quiet" }, t("The old wording stays in the history."));
  ask(t("Correct"), [words, which, note], t("Save"), () => {
    const body = { content: whole.replace(shown, () => words.value), changed: changed.checked };
    return change("correct", line, body, "Corrected to {0}.", words.value);
  });
}

export function add() {
  let kind = "fact";
  const words = h("textarea", { rows: 3, required: true, "aria-label": t("Add a line"), dir: "auto" });
  const kinds = ["fact", "rule", "task"].map((each) => [each, t(each)]);
  const choice = select(kinds, kind, (value) => (kind = value));
  ask(t("Add a line"), [words, field(t("Kind"), choice)], t("Save"), async () => {
    const done = await call("add", { content: words.value, kind });
    return () => tell(t("Added {0}.", quoted(words.value)), done);
  });
}

const named = (memory, ...before) =>
  h("li", {}, h("label", {}, before, h("q", { dir: "auto" }, marked(text(memory), memory.words))), facts(memory));
const forGood = () => h("p", {}, t("It leaves the disk for good. Backups and exports made before still hold it."));

export async function erase(memory) {
  const { going, staying } = await call("erasure", { memory: memory.id });
  const boxes = staying.map(() => h("input", { type: "checkbox" }));
  const body = [
    h("p", {}, t("All this will go:")),
    h(
      "ul",
      { class: "preview going" },
      going.map((each) => named(each)),
    ),
    staying.length > 0 && [
      h("p", {}, t("Its other versions stay, unless you tick them:")),
      h(
        "ul",
        { class: "preview" },
        staying.map((each, n) => named(each, boxes[n])),
      ),
    ],
    forGood(),
  ];
  const also = () => staying.filter((_, n) => boxes[n].checked).map((each) => each.id);
  ask(t("Erase"), body, t("Erase"), () => change("erase", memory, { also: also() }, "Erased."), "danger");
}

export function forgetSubject() {
  const name = h("input", { required: true, maxlength: 200, dir: "auto" });
  const advice = h("p", { class: "quiet" }, t("You will see all that names it before anything is erased."));
  ask(t("Forget a subject"), [field(t("Name"), name), advice], t("Look"), async () => {
    const subject = name.value.trim();
    const { found, total } = await call("subject", { subject });
    if (!total) throw new Error(t("Nothing names it."));
    const where = (each) => h("span", { class: "quiet" }, each.fields.includes("content") ? "" : t("In a label: "));
    const body = [
      h("p", {}, t("Memories that name {0}: {1}", quoted(subject), number(total))),
      h(
        "ul",
        { class: "preview going" },
        found.map((each) => named(each, where(each))),
      ),
      total > found.length && h("p", {}, t("and {0} more", number(total - found.length))),
      forGood(),
    ];
    const eraseAll = async () => {
      const done = await call("erase_subject", { subject, count: total });
      return () => tell(t("Memories erased: {0}", number(done.count)), done, null);
    };
    return () => ask(t("Forget a subject"), body, t("Erase all"), eraseAll, "danger");
  });
}
