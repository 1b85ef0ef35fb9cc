// What stands around every view: the navigation, the service's state, the theme and the keys.

import { address, href } from "../address.js";
import { allowed, hasToken } from "../api.js";
import { fill, h } from "../dom.js";
import { on } from "../events.js";
import { counted, whole } from "../format.js";
import { service } from "../live.js";
import { pins } from "../pins.js";

const PLACES = [
  ["Galaxy", "", "topic"],
  ["Compare", "compare"],
  ["Corpus", "corpus", "entity", "document", "thread"],
  ["Alerts", "alerts", "subscriptions"],
  ["Tag", "tag"],
  ["Ingest", "ingest"],
];

const nav = document.querySelector("nav");
const banner = document.querySelector("#banner");
const state = h("a", { class: "state", href: href("ingest") });
let unseenAlerts = 0;

export function markPlace() {
  const { view } = address();
  if (view === "alerts") unseenAlerts = 0;
  const counts = { compare: pins().length, alerts: unseenAlerts };
  [...nav.children].forEach((link, at) => {
    const [, ...views] = PLACES[at];
    link.ariaCurrent = views.includes(view) ? "page" : null;
    link.lastChild.textContent = counts[views[0]] ? whole(counts[views[0]]) : "";
  });
}

function showStatus() {
  const { status, error } = service;
  const trouble = error ? `Disconnected. ${error.message} This page reconnects by itself.` : (status.problem ?? "");
  if (banner.textContent !== trouble) banner.textContent = trouble;
  state.dataset.state = trouble ? "down" : status.idle ? "idle" : "busy";
  state.textContent = error ? "Disconnected" : counted(status.documents, "document");
  state.title = trouble || (status.idle ? "Up to date" : "Ingesting");
}

function themeButton() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  const onclick = () => {
    const theme = (root.dataset.theme || systemTheme()) === "dark" ? "light" : "dark";
    root.dataset.theme = theme === systemTheme() ? "" : theme;
    localStorage.setItem("theme", root.dataset.theme);
  };
  return h("button", { class: "quiet", "aria-label": "Switch between light and dark", onclick }, "◐");
}

export function startFrame() {
  fill(
    nav,
    PLACES.map(([name, view]) => h("a", { href: href(view) }, name, h("span", { class: `count ${view}` }))),
  );
  const access = allowed("admin") ? "Token" : allowed("write") ? "May ingest" : "Read-only";
  fill(
    document.querySelector("#tools"),
    state,
    (hasToken() || !allowed("admin")) && h("a", { class: "chip", href: href("sign-in") }, access),
    themeButton(),
  );
  document.querySelector("#skip").addEventListener("click", () => document.querySelector("main").focus());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea, select")) return;
    event.preventDefault();
    const search = document.querySelector("#search");
    if (search) search.focus();
    else location.hash = "#/?word=";
  });
  on("status", showStatus);
  on("pins", markPlace);
  on("alert", () => {
    unseenAlerts += 1;
    markPlace();
  });
}
