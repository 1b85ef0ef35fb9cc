// Panels about a topic, which several views show.

import { href, param, remember } from "../address.js";
import { get } from "../api.js";
import { h, largest } from "../dom.js";
import { amount, counted, decimal, percent } from "../format.js";
import { topicsById } from "../known.js";
import { bars, topicBars } from "./bars.js";
import { documentList } from "./documents.js";
import { note, swatch } from "./layout.js";
import { panel } from "./panel.js";

const RELEVANCE = 0.6;

export const wordBars = (words) =>
  bars(words.map(({ word, weight }) => ({ name: word, value: weight, link: href("", null, { word }) })));

export const rankedWords = async (id, limit) =>
  (await get(`topics/${id}/words`, { relevance: param("relevance") ?? RELEVANCE, limit })).words;

/** It runs from frequent to distinctive, which is the API's relevance from 1 down to 0. */
export function relevanceSlider(changed) {
  function oninput(event) {
    remember({ relevance: (1 - event.target.value).toFixed(1) });
    changed();
  }
  const value = 1 - (param("relevance") ?? RELEVANCE);
  const input = h("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.1,
    value,
    "aria-label": "From frequent to distinctive",
    oninput,
  });
  return h("div", { class: "slider" }, "Frequent", input, "Distinctive");
}

export function rankingPanel(title, topics, period) {
  async function load() {
    const { documents } = await get("ranking", { topic: topics, limit: param("limit") ?? 10, ...period.range() });
    const parts = (each) => each.weights.map((weight, at) => [topics.length > 1 && swatch(at), percent(weight)]);
    const cells = (weights) => Object.fromEntries(topics.map((id, at) => [`topic ${id}`, weights[at]]));
    function onclick() {
      remember({ limit: Math.min(5 * documents.length, 1000) });
      element.reload();
    }
    const mayHaveMore = documents.length === Number(param("limit") ?? 10) && documents.length < 1000;
    return {
      body: [documentList(documents, parts), mayHaveMore && h("button", { class: "more", onclick }, "More documents")],
      rows: documents.map(({ weights, ...each }) => ({ ...each, ...cells(weights) })),
    };
  }
  const element = panel(title, load);
  return period.governs(element);
}

export function entitiesPanel(topic, limit, period) {
  async function load() {
    const { entities } = await get("entities", { topic, limit, ...period.range() });
    const items = entities.map(({ id, name, count }) => ({ name, value: count, link: href("entity", id) }));
    const about = note(`Documents that mention each${topic === null ? "" : ", by their weight in this topic"}.`);
    return entities.length ? { body: [bars(items, amount), about], rows: entities } : null;
  }
  return period.governs(panel("Entities", load));
}

export function sourcesPanel(topic, period) {
  async function load() {
    const { sources } = await get(`topics/${topic}/sources`, { limit: 10, ...period.range() });
    const items = sources.map(({ source, share }) => ({ name: source ?? "(no source)", value: share }));
    return sources.some(({ source }) => source) ? { body: bars(items), rows: sources } : null;
  }
  return period.governs(panel("Sources", load));
}

/** Nearest first, each with its `nearness`: 1 for the nearest, 0 for the furthest. */
export async function neighboursOf(id) {
  const [{ distances }, topics] = await Promise.all([get(`topics/${id}/distances`), topicsById()]);
  const others = distances.filter((other) => other.id !== id && topics.has(other.id));
  const furthest = largest(others.map(({ distance }) => distance));
  const nearness = (distance) => (furthest - distance) / (furthest - others[0].distance || 1);
  return others.map((other) => ({ ...other, label: topics.get(other.id).label, nearness: nearness(other.distance) }));
}

export function nearestTopics(neighbours, limit) {
  const nearest = neighbours.slice(0, limit).map((each) => ({ ...each, likeness: 1 - each.distance }));
  const rows = neighbours.map(({ id, label, distance }) => ({ topic: id, label, distance }));
  const body = [topicBars(nearest, "likeness", decimal), note("From 0 for no words in common to 1 for the same.")];
  return nearest.length ? { body, rows } : null;
}

export const lineagePanel = (id) =>
  panel("Lineage", async () => {
    const { events, topics } = await get(`topics/${id}/lineage`);
    const link = (other) =>
      other === id
        ? "this topic"
        : h("a", { href: href("topic", other) }, topics.find((each) => each.id === other)?.label);
    const verbs = {
      born: [" was born", " from "],
      merged: [" was merged", " into "],
      retired: [" retired", " and was succeeded by "],
    };
    const words = (event) => event.words.slice(0, 6).map(({ word }) => word);
    const item = (event) =>
      h(
        "li",
        {},
        event.documents ? `After ${counted(event.documents, "text")} were learned, ` : "At the start, ",
        link(event.topic),
        verbs[event.kind][0],
        event.related !== null && [verbs[event.kind][1], link(event.related)],
        ".",
        h("p", { class: "facts" }, words(event).join(", ")),
      );
    return {
      body: h(
        "ol",
        { class: "lineage" },
        events.length ? events.map(item) : h("li", {}, "One of the model's first topics."),
      ),
      rows: events.map((event) => ({ ...event, words: words(event) })),
    };
  });
