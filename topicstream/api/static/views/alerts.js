// Alerts as they arrive, beside the chart and the examples of the chosen one, or else of the newest.

import { href, hrefWith, param, remember } from "../address.js";
import { get, getOne } from "../api.js";
import { alertList, KINDS, sizeOf, titleOf } from "../components/alerts.js";
import { field, pager, select } from "../components/controls.js";
import { documentList } from "../components/documents.js";
import { columns, facts, heading, note } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { noAlertsYet } from "../components/states.js";
import { alertMark, trendChart, wordChart } from "../components/trends.js";
import { h } from "../dom.js";
import { whileShown } from "../events.js";
import { amount, moment } from "../format.js";
import { lengthOf, nameOf } from "../intervals.js";
import { bucket, topicsById } from "../known.js";

const [BUCKETS_BEFORE, BUCKETS_AFTER] = [40, 15];
const EXAMPLES = 5;

export function alertsView() {
  const none = noAlertsYet();
  let listing = null;
  let chosen = null;

  async function loadList() {
    listing = get("alerts", { order: "newest", limit: 50, kind: param("kind"), cursor: param("cursor") });
    const [{ alerts, next }, topics] = await Promise.all([listing, topicsById()]);
    if (!alerts.length) return { body: param("kind") ? note("No alerts of this kind.") : none };
    const items = alertList(alerts, topics, ({ id }) => hrefWith({ alert: id }));
    markChoice(items);
    return {
      body: [h("div", { class: "scrolling" }, items), pager(next, reloadAll, ["Newest", "Older"])],
      rows: alerts,
    };
  }

  function markChoice(within) {
    within.querySelectorAll("[data-alert]").forEach((link, at) => {
      link.ariaCurrent = (param("alert") ? link.dataset.alert === param("alert") : at === 0) ? "true" : null;
    });
  }

  function choose() {
    chosen = param("alert") ? getOne("alerts", param("alert")) : listing.then(({ alerts }) => alerts[0]);
    chosen.catch(() => {}); // the panels show it
  }

  function reloadAll() {
    list.reload();
    choose();
    details.forEach((each) => each.reload());
  }

  function refreshAll() {
    list.refresh();
    choose();
    details.forEach((each) => each.refresh());
  }

  function onchange(event) {
    remember({ kind: event.target.value, cursor: null, alert: null });
    reloadAll();
  }

  const kinds = select({ onchange }, [["", "All"], ...Object.entries(KINDS)], param("kind"));
  const list = panel("Newest first", loadList, { controls: field("Kind", kinds), live: false });
  const about = (title, load) =>
    panel(title, () => chosen.then((alert) => (alert ? load(alert) : null)), { live: false });
  choose();
  const details = [about("Alert", loadAlert), about("Examples", loadExamples)];

  let waiting = null; // a backfill raises hundreds at once
  whileShown("alert", () => (waiting ??= setTimeout(() => ((waiting = null), list.isConnected && refreshAll()), 300)));
  whileShown("grown", refreshAll);
  whileShown("settings", () => {
    kinds.value = param("kind") ?? "";
    reloadAll();
    details[0].scrollIntoView({ block: "nearest" });
  });
  return [
    heading(
      "Alerts",
      facts("Spikes, bursts of words, new topics and drift, as they are raised"),
      h("a", { class: "button", href: href("subscriptions") }, "Subscriptions"),
    ),
    columns(list, details, "narrow-first"),
  ];
}

async function loadAlert(alert) {
  const [topics, interval] = await Promise.all([topicsById(), bucket()]);
  const { kind, topic, entity, words, start, end, strength, sources } = alert;
  const mark = alertMark(alert);
  const around = (time, buckets) => new Date(time + buckets * lengthOf(interval)).toISOString();
  const scope = { from: around(mark.start, -BUCKETS_BEFORE), to: around(mark.end, BUCKETS_AFTER), interval };
  const [name, options] = [titleOf(alert, topics), { marks: [mark], height: 240 }];
  const ofWords = kind === "words";
  const { body, rows } = await (ofWords
    ? wordChart({ word: words.slice(0, 4), ...scope }, await get("corpus", scope), { ...options, counts: true })
    : trendChart([{ name, topic, entity }], scope, { ...options, counts: topic === null && entity === null }));
  const link = (text, ...place) => h("a", { class: "chip", href: href(...place) }, text);
  const measure = ofWords ? "Uses" : topic === null && entity === null ? "Documents" : "Share of documents";
  return {
    body: [
      h("h3", { class: "title" }, name),
      facts(
        KINDS[kind],
        end ? [...new Set([start, end].map(moment))].join(" – ") : `since ${moment(start)}`,
        sizeOf(alert),
        `strength ${amount(strength)}`,
        sources.length && `in ${sources.join(", ")}`,
      ),
      h(
        "div",
        { class: "row chips" },
        topic !== null && link(`Topic: ${topics.get(topic)?.label ?? alert.label}`, "topic", topic),
        entity !== null && link(`Entity: ${entity}`, "entity", entity),
        words.map((word) => link(word, "", null, { word })),
      ),
      note(`${measure} by ${nameOf(interval)}`),
      body,
    ],
    rows: rows.map((row) => ({ alert: alert.id, observed: alert.observed, end, ...row })),
  };
}

async function loadExamples({ examples }) {
  const deleted = (error) => (error.status === 404 ? null : Promise.reject(error));
  const found = await Promise.all(examples.slice(0, EXAMPLES).map((id) => getOne("documents", id).catch(deleted)));
  const rows = found
    .filter(Boolean)
    .map(({ id, title, time, source, text }) => ({ id, title, time, source, excerpt: text?.slice(0, 300) ?? null }));
  return rows.length ? { body: documentList(rows), rows } : null;
}
