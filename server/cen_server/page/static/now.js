// What holds now: what an agent is given at the start of a session. Each line leads to the words that it came from.

import * as acts from "./acts.js";
import { actButton, button, fill, h } from "./dom.js";
import { empty, firstSteps, linked, pane, speaker, title, warning } from "./parts.js";
import { session } from "./session.js";
import { clock, day, number, t } from "./words.js";

const PARTS = {
  self: "Always in mind",
  profile: "Profile",
  rules: "Rules",
  tasks: "Open tasks",
  last_session: "Last session",
  memories: "Lately",
};

const FIRST_FACTS = 6; // A long profile would push the rules and the tasks out of sight.

function line(part, entry) {
  const act = (label, run) => actButton(t(label), () => run(entry), { "data-key": `${part}-${entry.id}-${label}` });
  const isRecord = part === "last_session";
  const actions = [
    part === "tasks" && [act("Done", (each) => acts.close(each, false)), act("Drop", (each) => acts.close(each, true))],
    act("Correct", acts.correct),
    entry.kind !== "self" && act(entry.pinned ? "Unpin" : "Pin", acts.pin),
    act("Forget", acts.forget),
  ];
  const about = [
    entry.pinned && h("span", { class: "badge pinned" }, t("pinned")),
    entry.state && h("span", { class: "badge state" }, t(entry.state)),
    h("span", {}, isRecord ? clock(entry.time) : day(entry.time)),
    (isRecord || (entry.speaker ?? "user") !== "user") && h("bdi", {}, speaker(entry)),
    entry.conflicts?.map((id) => h("span", { class: "doubt" }, linked(t("at odds with {0}", id)))),
  ];
  return h(
    "li",
    {},
    h("div", {}, title(entry, [], entry.content), h("div", { class: "facts" }, about)),
    session.write && !isRecord && h("div", { class: "row tools" }, actions),
  );
}

export function now(main) {
  const [node, show] = pane();
  let isWhole = false;
  const reload = () => show("now", {}, draw);
  const unfold = () => {
    isWhole = true;
    return reload();
  };
  const draw = (context) => {
    const shown = (part) => (part === "profile" && !isWhole ? context[part].slice(0, FIRST_FACTS) : context[part]);
    const folded = (part) => context[part].length - shown(part).length;
    const heading = (part) => t(PARTS[part]) + (part === "last_session" ? ` · ${day(context[part][0].time)}` : "");
    const section = (part) =>
      h(
        "section",
        { "data-part": part },
        h("h2", {}, heading(part)),
        h(
          "ul",
          { class: "lines" },
          shown(part).map((each) => line(part, each)),
          folded(part) > 0 &&
            h("li", {}, button(t("and {0} more", number(folded(part))), unfold, { "data-key": "unfold" })),
        ),
      );
    const parts = Object.keys(PARTS).filter((part) => context[part]?.length);
    return [
      context.degraded && warning(t("Some memories have yet to be read, so lines may be missing. See Status.")),
      parts.map(section),
      !context.total
        ? firstSteps()
        : !parts.length && empty(t("Nothing lasting yet. The Timeline has all that was said.")),
      context.omitted && empty(t("and {0} more", number(context.omitted))),
    ];
  };
  const tools = [actButton(t("Add a line"), acts.add), actButton(t("Forget a subject"), acts.forgetSubject)];
  const lead = h("span", { class: "quiet" }, t("What your agents know at the start of a conversation."));
  fill(main, h("div", { class: "row summary" }, lead, session.write && h("div", { class: "row" }, tools)), node);
  return reload;
}
