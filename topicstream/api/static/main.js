// Starts the page, and shows the view that the URL names.

import { address } from "./address.js";
import { askForAccess } from "./api.js";
import { markPlace, startFrame } from "./components/frame.js";
import { message } from "./components/layout.js";
import { fill, h } from "./dom.js";
import { emit, leaveView, on, viewSignal, whileShown } from "./events.js";
import { watchAlerts, watchStatus } from "./live.js";
import { alertsView } from "./views/alerts.js";
import { compareView } from "./views/compare.js";
import { corpusView } from "./views/corpus.js";
import { documentView } from "./views/document.js";
import { entityView } from "./views/entity.js";
import { galaxyView } from "./views/galaxy.js";
import { ingestView } from "./views/ingest.js";
import { signInView } from "./views/sign-in.js";
import { subscriptionsView } from "./views/subscriptions.js";
import { tagView } from "./views/tag.js";
import { threadView } from "./views/thread.js";
import { topicView } from "./views/topic.js";

const RETRY_MS = 2000;
const VIEWS = new Map([
  ["", galaxyView],
  ["topic", topicView],
  ["compare", compareView],
  ["corpus", corpusView],
  ["entity", entityView],
  ["document", documentView],
  ["thread", threadView],
  ["alerts", alertsView],
  ["subscriptions", subscriptionsView],
  ["tag", tagView],
  ["ingest", ingestView],
  ["sign-in", signInView],
]);
const UPDATED_IN_PLACE = [galaxyView, alertsView]; // so that a choice keeps the focus and the scroll

const main = document.querySelector("main");
let shown = null;
let locked = false;

const home = () => h("a", { href: "#/" }, "Go to the galaxy");
const missingView = () => message("No such view", h("p", {}, "Check the address. ", home(), "."));
const wantedView = () => (locked ? signInView : (VIEWS.get(address().view) ?? missingView));

async function show(view = wantedView()) {
  leaveView();
  const signal = viewSignal();
  shown = view;
  main.setAttribute("aria-busy", "true");
  markPlace();
  let content;
  try {
    content = await view(address().id ?? "");
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === undefined) console.error(error);
    shown = null;
    content = message(error.status === 404 ? "Not found" : "This cannot be shown", h("p", {}, error.message), home());
    whileShown("grown", () => show());
  }
  if (signal.aborted) return;
  fill(main, content).removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1").textContent} · topicstream`;
  main.querySelector("[data-focus]")?.focus();
}

function navigate() {
  if (shown === wantedView() && UPDATED_IN_PLACE.includes(shown)) return emit("settings");
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  show();
}

async function start() {
  try {
    await askForAccess();
  } catch (error) {
    if (locked) return;
    show(() => message("Not connected", h("p", {}, error.message, " This page keeps trying.")));
    return setTimeout(start, RETRY_MS);
  }
  addEventListener("hashchange", navigate);
  on("redraw", () => show());
  startFrame();
  show();
  watchStatus();
  watchAlerts();
}

on("locked", () => {
  if (locked) return;
  locked = true;
  show();
});
start();
