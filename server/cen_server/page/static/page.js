// Starts the page: the token, the header, the view in `main`, the memory in `aside`, and the keys.
// Each view fills `main`, and returns the function that loads it again.

import { conflicts } from "./conflicts.js";
import { button, field, fill, form, h, keepingFocus, notify, select } from "./dom.js";
import { details } from "./memory.js";
import { now } from "./now.js";
import { search } from "./search.js";
import { call, latest, on, session } from "./session.js";
import { status } from "./status.js";
import { timeline } from "./timeline.js";
import { LANGUAGES, language, number, t } from "./words.js";

const VIEWS = { Now: now, Search: search, Timeline: timeline, Conflicts: conflicts, Status: status };
const RETRY_MS = 2000;

const [header, main, aside, notice] = ["header", "main", "aside", "#notice"].map((tag) => document.querySelector(tag));
const [loadMemory, loadCount] = [latest(), latest()];
const badge = h("span", { class: "count" });
let [vaults, view, kept, reload, opener, marks, retry] = [[], "Now", {}, () => {}, null, [], null];

/** The place is kept in the tab's history, and not in the address, where a browser would sync the user's words. */
function remember(how = "pushState") {
  const place = { vault: session.vault, view, kept, selected: session.selected, marks };
  if (JSON.stringify(place) !== JSON.stringify(history.state)) history[how](place, "", location.pathname);
}

function goTo(place) {
  const isReached = vaults.includes(place?.vault);
  const own = isReached ? structuredClone(place) : { vault: vaults[0], view, kept: {}, selected: null, marks: [] };
  if (own.vault !== session.vault) [session.quotes, badge.textContent] = [{}, ""];
  [session.vault, kept, marks] = [own.vault, own.kept, own.marks];
  const loading = [openMemory(own.selected, false), show(own.view)];
  remember("replaceState");
  return Promise.all(loading);
}

function drawHeader() {
  document.documentElement.lang = language();
  document.documentElement.dataset.theme = localStorage.theme ?? "auto";
  aside.ariaLabel = t("Memory");
  const tab = (name) =>
    button([t(name), name === "Conflicts" && badge], () => turnTo(name), {
      "aria-current": name === view && "page",
      "data-key": name,
    });
  const choice = (label, options, chosen, change) =>
    select(options, chosen, change, { "aria-label": t(label), title: t(label), "data-key": label });
  const prefer = (name) => (value) => {
    localStorage[name] = value;
    return session.vault ? goTo(history.state) : lock();
  };
  const enter = (vault) => {
    history.pushState(null, "");
    return goTo({ vault, view, kept: {}, selected: null, marks: [] });
  };
  const names = vaults.map((name) => [name, name]);
  const themes = ["auto", "light", "dark"].map((theme) => [theme, t(theme)]);
  keepingFocus(() =>
    fill(
      header,
      h("h1", {}, h("img", { src: "icon.svg", alt: "" }), "cen-memory"),
      session.vault && h("nav", {}, Object.keys(VIEWS).map(tab)),
      h(
        "div",
        { class: "row choices" },
        session.vault && !session.write && h("span", { class: "badge uncertain" }, t("Read only")),
        session.vault && choice("Vault", names, session.vault, enter),
        choice("Language", Object.entries(LANGUAGES), language(), prefer("language")),
        choice("Theme", themes, localStorage.theme ?? "auto", prefer("theme")),
        Boolean(sessionStorage.token) && button(t("Sign out"), signOut),
      ),
    ),
  );
}

function show(name) {
  view = name;
  drawHeader();
  reload = VIEWS[name](main, (kept[name] ??= {}));
  return refresh();
}

function turnTo(name) {
  openMemory(null);
  const loading = show(name);
  remember();
  document.getElementById("query")?.select();
  return loading;
}

async function refresh() {
  await reload();
  const open = await loadCount("conflicts");
  if (open) fill(badge, open.total > 0 && number(open.total));
}

async function openMemory(id, focus = true) {
  session.selected = id;
  if (main.contains(document.activeElement)) opener = document.activeElement.dataset.key;
  for (const each of main.querySelectorAll("[data-id]")) each.ariaCurrent = each.dataset.id === id ? "true" : null;
  if (!id) {
    const hadFocus = aside.contains(document.activeElement);
    fill(aside).hidden = true;
    const back = main.querySelector(`[data-key="${CSS.escape(opener)}"]`) ?? main.querySelector(".content");
    if (hadFocus) back?.focus();
    return;
  }
  const memory = await loadMemory("memory", { memory: id }).catch((error) => {
    if (error.status !== 400) throw error;
    return openMemory(null); // It has been erased, or its adding undone.
  });
  if (!memory || session.selected !== id) return;
  aside.hidden = false;
  keepingFocus(() => fill(aside, details(memory, marks)), aside);
  if (focus) aside.focus();
  aside.scrollTop = 0;
  aside.querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

function choose({ id, words = [] }) {
  marks = words;
  const loading = openMemory(id);
  remember();
  return loading;
}

function signOut() {
  sessionStorage.removeItem("token");
  history.replaceState(null, "");
  lock();
}

/** Takes away all that was shown, and asks for a token. */
function lock(
  cause = sessionStorage.token && "That token is not valid. It may have been revoked, or its server ended.",
) {
  [session.vault, session.quotes, vaults, kept] = [null, {}, [], {}];
  document.querySelector("dialog")?.close();
  fill(notice);
  openMemory(null);
  drawHeader();
  const token = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const unlock = () => {
    sessionStorage.token = token.value.trim();
    return start();
  };
  const advice = h("p", {}, t("Open the link that cen-memory ui printed, or give a token."));
  const refused = cause ? h("p", { class: "warning", role: "alert" }, t(cause)) : null;
  const line = h("div", { class: "row" }, field(t("Token"), token), h("button", { class: "primary" }, t("Sign in")));
  fill(main, form(unlock, { class: "lock" }, advice, line, refused));
  token.focus();
}

async function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) sessionStorage.token = token;
  history.replaceState(history.state, "", location.pathname);
  if (!sessionStorage.token) return lock();
  const reached = await call("vaults");
  [vaults, session.write] = [reached.vaults, reached.write];
  notice.querySelector(".failure")?.remove();
  if (reached.unreadable.length) notify(reached.unreadable.join(" "), "failure");
  return vaults.length ? goTo(history.state) : lock("This token reaches no vault.");
}

function onKey(event) {
  if (!session.vault || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog")) return;
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  if (event.key === "Escape" && session.selected) choose({ id: null });
  else if (event.key === "/" && !isTyping) turnTo("Search");
  else if (/^Arrow(Up|Down)$/.test(event.key) && event.target.matches("#query, main [data-id]")) {
    const stops = [...main.querySelectorAll("#query, [data-id]")];
    stops[stops.indexOf(event.target) + (event.key === "ArrowUp" ? -1 : 1)]?.focus();
  } else return;
  event.preventDefault();
}

on("open", choose);
on("moved", () => remember());
on("locked", () => lock());
on("lost", () => {
  clearTimeout(retry);
  retry = setTimeout(start, RETRY_MS);
});
on("changed", (change) => {
  const loading = [openMemory(change ? change.selected : session.selected, false), refresh()];
  remember("replaceState");
  return Promise.all(loading);
});
addEventListener("keydown", onKey);
addEventListener("hashchange", start);
addEventListener("popstate", () => session.vault && !location.hash && goTo(history.state));
addEventListener("unhandledrejection", (event) => {
  if (event.reason.status || event.reason.isLost) event.preventDefault();
  if (event.reason.status !== 401) notify(event.reason.message, "failure");
});
start();
