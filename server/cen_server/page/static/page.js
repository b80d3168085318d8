// Starts the page: the token, the header, the view in `main`, the memory in `aside`, and the keys.

import { button, field, fill, form, h, keepingFocus, notify, select } from "./dom.js";
import { details } from "./memory.js";
import { empty } from "./parts.js";
import { call, latest, on, session } from "./session.js";
import { VIEWS } from "./views.js";
import { LANGUAGES, language, number, t } from "./words.js";

const [header, main, aside] = ["header", "main", "aside"].map((tag) => document.querySelector(tag));
const [loadMemory, loadCount] = [latest(), latest()];
const badge = h("span", { class: "count" });
let [vaults, view, kept, reload, opener] = [[], "Search", {}, () => {}, null];

function drawHeader() {
  document.documentElement.lang = language();
  document.documentElement.dataset.theme = localStorage.theme ?? "auto";
  aside.ariaLabel = t("Memory");
  const tab = (name) =>
    button([t(name), name === "Conflicts" && badge], () => show(name), {
      "aria-current": name === view && "page",
      "data-key": name,
    });
  const choice = (label, options, chosen, change) =>
    select(options, chosen, change, { "aria-label": t(label), title: t(label), "data-key": label });
  const prefer = (name) => (value) => {
    localStorage[name] = value;
    if (!session.vault) return lock();
    show(view);
    if (session.selected) openMemory(session.selected, false);
  };
  const themes = ["auto", "light", "dark"].map((theme) => [theme, t(theme)]);
  keepingFocus(() =>
    fill(
      header,
      h("h1", {}, h("img", { src: "icon.svg", alt: "" }), "cen-memory"),
      session.vault && h("nav", {}, Object.keys(VIEWS).map(tab)),
      h(
        "div",
        { class: "row choices" },
        session.vault &&
          field(
            t("Vault"),
            choice(
              "Vault",
              vaults.map((name) => [name, name]),
              session.vault,
              enter,
            ),
          ),
        choice("Language", Object.entries(LANGUAGES), language(), prefer("language")),
        choice("Theme", themes, localStorage.theme ?? "auto", prefer("theme")),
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

async function refresh() {
  await reload();
  const conflicts = await loadCount("conflicts");
  if (conflicts) fill(badge, conflicts.total > 0 && number(conflicts.total));
}

function enter(vault) {
  [session.vault, kept] = [vault, {}];
  openMemory(null);
  fill(badge);
  return show(view);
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
  const memory = await loadMemory("memory", { memory: id });
  if (!memory || session.selected !== id) return;
  aside.hidden = false;
  keepingFocus(() => fill(aside, details(memory)), aside);
  if (focus) aside.focus();
  aside.scrollTop = 0;
}

function lock() {
  session.vault = null;
  openMemory(null);
  drawHeader();
  const token = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const unlock = () => {
    sessionStorage.token = token.value.trim();
    return start();
  };
  const advice = h("p", {}, t("Open the link that cen-memory ui printed, or give a token."));
  const refused = sessionStorage.token
    ? h("p", { class: "warning", role: "alert" }, t("That token is not valid."))
    : null;
  const line = h("div", { class: "row" }, field(t("Token"), token), h("button", { class: "primary" }, t("Open")));
  fill(main, form(unlock, { class: "lock" }, advice, line, refused));
  token.focus();
}

async function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) sessionStorage.token = token;
  history.replaceState(null, "", location.pathname);
  if (!sessionStorage.token) return lock();
  const reached = await call("vaults");
  [vaults, session.write] = [reached.vaults, reached.write];
  if (reached.unreadable.length) notify(reached.unreadable.join(" "), "failure");
  if (!vaults.length) {
    lock();
    return fill(main, empty(t("This token reaches no vault.")));
  }
  const entering = enter(vaults[0]);
  document.getElementById("query")?.focus();
  await entering;
}

function onKey(event) {
  if (!session.vault || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog")) return;
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  if (event.key === "Escape" && session.selected) openMemory(null);
  else if (event.key === "/" && !isTyping) {
    if (view !== "Search") show("Search");
    document.getElementById("query").select();
  } else if (/^Arrow(Up|Down)$/.test(event.key) && event.target.matches("#query, main [data-id]")) {
    const stops = [...main.querySelectorAll("#query, [data-id]")];
    stops[stops.indexOf(event.target) + (event.key === "ArrowUp" ? -1 : 1)]?.focus();
  } else return;
  event.preventDefault();
}

on("open", openMemory);
on("locked", lock);
on("changed", (change) => Promise.all([openMemory(change ? change.selected : session.selected, false), refresh()]));
addEventListener("keydown", onKey);
addEventListener("hashchange", start);
addEventListener("unhandledrejection", (event) => {
  if (event.reason.status) event.preventDefault();
  if (event.reason.status !== 401) notify(event.reason.message, "failure");
});
start();
