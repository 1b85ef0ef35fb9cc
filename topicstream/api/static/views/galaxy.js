// All topics as bubbles, beside a list of them, the answers to a search, or the chosen one.

import { href, hrefWith, param, remember } from "../address.js";
import { get } from "../api.js";
import { topicBars } from "../components/bars.js";
import { bubbleChart } from "../components/bubbles.js";
import { pinButton, toggle } from "../components/controls.js";
import { facts, heading, message, note } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { noTopicsYet, warmUpNotice } from "../components/states.js";
import { nearestTopics, neighboursOf, rankedWords, wordBars } from "../components/topic-panels.js";
import { trendChart } from "../components/trends.js";
import { fill, h } from "../dom.js";
import { emit, unlessLeft, viewSignal, whileShown } from "../events.js";
import { counted, percent, points } from "../format.js";
import { corpus, galaxy } from "../known.js";
import { pins } from "../pins.js";

export async function galaxyView() {
  let { topics } = await unlessLeft(galaxy());
  if (!topics.length) {
    galaxy.forget();
    whileShown("status", () =>
      galaxy().then(
        (now) => (now.topics.length ? emit("redraw") : galaxy.forget()),
        () => {},
      ),
    );
    return message("No topics yet", noTopicsYet());
  }
  const chart = bubbleChart();
  const [side, legend, count] = [h("div", { class: "stack side" }), h("div", { class: "key" }), h("span")];
  const colour = toggle("colour", { distance: "Distance", trend: "Trend" }, paint);
  const search = h("input", {
    id: "search",
    type: "search",
    maxlength: 200,
    placeholder: "Find topics by word",
    "aria-label": "Find topics by word",
    "data-focus": param("word") === "",
    oninput,
  });
  const chosen = () => topics.find(({ id }) => String(id) === param("topic"));
  const word = () => param("word")?.trim();
  let [nearness, matches] = [new Map(), null];

  function paint() {
    const [centre, pinned] = [chosen(), pins()];
    const moving = topics.some(({ clear }) => clear);
    const byDistance = centre && (!moving || colour.value() === "distance");
    chart.show(topics, (topic) => ({
      link: hrefWith({ topic: topic === centre ? null : topic.id, word: null }),
      ...(byDistance
        ? { tone: "near", strength: topic === centre ? 1 : (nearness.get(topic.id) ?? 0) }
        : trendTone(topic, moving)),
      chosen: topic === centre,
      pinned: pinned.includes(topic.id),
      spam: topic.spam,
      dimmed: matches !== null && !matches.has(topic.id),
    }));
    colour.hidden = !centre || !moving;
    count.textContent = counted(topics.length, "topic");
    const scale = (low, tone, high) => [low, h("span", { class: `ramp ${tone}` }), high];
    fill(
      legend,
      byDistance ? scale("Far", "near", "Near") : moving ? scale("Falling", "trend", "Rising") : "No clear trends",
    );
  }

  async function loadList() {
    const asked = word();
    const found = asked && (await get("search/topics", { word: asked, limit: 1000 })).topics;
    if (asked === word()) matches = found ? new Set(found.map(({ id }) => id)) : null;
    paint();
    if (!found) return { body: topicBars(topics, "share"), rows: topics };
    const about = note(
      found.length
        ? `Each topic's part of the uses of “${asked}”.`
        : `No topic uses “${asked}”. Try another form of the word.`,
    );
    return { body: [about, topicBars(found, "weight")], rows: found };
  }

  async function loadNearest(id) {
    const neighbours = await neighboursOf(id);
    if (id === chosen()?.id) nearness = new Map(neighbours.map((each) => [each.id, each.nearness ** 2]));
    paint();
    return nearestTopics(neighbours, 5);
  }

  // One panel of each kind serves every choice, so that choosing again and again piles up no listeners.
  const whenChosen = (load) => () => (chosen() ? load(chosen()) : null);
  const card = h("section", { class: "panel chosen" });
  const panels = [
    panel("Topics", () => (chosen() ? null : loadList())),
    panel("Share over time", whenChosen(loadShare)),
    panel("Words", whenChosen(loadWords)),
    panel(
      "Nearest topics",
      whenChosen(({ id }) => loadNearest(id)),
    ),
  ];
  fill(side, card, panels);
  const pin = pinButton(() => chosen()?.id);

  function showChoice() {
    card.hidden = !chosen();
    if (chosen()) fill(card, summary(chosen(), pin));
    pin.update();
    paint();
  }

  function update() {
    matches = null;
    showChoice();
    panels.forEach((each) => each.reload());
  }

  function oninput() {
    remember({ word: search.value, topic: null });
    update();
  }

  whileShown("settings", () => {
    search.value = param("word") ?? "";
    update();
    if (chosen()) card.scrollIntoView({ block: "nearest" });
  });
  whileShown("pins", paint);
  whileShown("grown", async () => {
    ({ topics } = await galaxy());
    showChoice();
    panels[0].refresh(); // it may have loaded before `topics` was new
  });
  const escape = ({ key }) => key === "Escape" && chosen() && (location.hash = hrefWith({ topic: null }));
  addEventListener("keydown", escape, { signal: viewSignal() });
  search.value = param("word") ?? "";
  showChoice();
  return [
    heading(
      "Galaxy",
      facts(count, "size is share", "neighbours have words in common", warmUpNotice()),
      colour,
      legend,
      search,
    ),
    h("div", { class: "sky" }, h("div", { class: "panel" }, chart), side),
  ];
}

/** By the change relative to the topic's size, so that a small topic can rise as brightly as a large one. */
function trendTone({ trend, clear, share }, moving) {
  if (!moving) return { tone: "plain", strength: 0.3 };
  const relative = clear ? Math.abs(trend) / (Math.abs(trend) + 2 * share) : 0;
  return { tone: trend > 0 ? "rising" : "falling", strength: Math.min(1, 1.4 * relative) };
}

function summary({ id, label, share, trend, clear, spam }, pin) {
  const close = h("a", { class: "button quiet", href: hrefWith({ topic: null }), "aria-label": "Close" }, "✕");
  const course = trend !== null && (clear ? `${trend > 0 ? "rising" : "falling"}, ${points(trend)}` : "steady");
  return [
    h("header", {}, h("h2", {}, label), close),
    facts(`${percent(share)} of recent words`, course, spam && "spam"),
    h("div", { class: "row" }, h("a", { class: "button primary", href: href("topic", id) }, "Open topic"), pin),
  ];
}

async function loadShare({ id, label }) {
  const { first, interval } = await corpus();
  return first && trendChart([{ name: label, topic: id }], { interval }, { height: 120 });
}

async function loadWords({ id }) {
  const words = await rankedWords(id, 8);
  return { body: wordBars(words), rows: words };
}
