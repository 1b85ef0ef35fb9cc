// One topic: its words, its course over time, its documents and its lineage.

import { href, param, remember } from "../address.js";
import { allowed, getOne } from "../api.js";
import { field, form, pinButton } from "../components/controls.js";
import { columns, facts, heading } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { periodPicker } from "../components/period.js";
import { editButtons } from "../components/topic-edits.js";
import * as panels from "../components/topic-panels.js";
import { trendPanel, wordTrendPanel } from "../components/trends.js";
import { h } from "../dom.js";
import { percent } from "../format.js";
import { MAX_PINS as MAX_LINES } from "../pins.js";

const SHOWN_WORDS = 20;
const CHARTED_WORDS = 4;

export async function topicView(asked) {
  const topic = await getOne("topics", asked, { words: SHOWN_WORDS });
  const { id, label, share, spam } = topic;
  const live = topic.status === "live";
  const period = periodPicker();
  const about = facts(
    `Topic ${id}`,
    live ? `${percent(share)} of recent words` : "retired",
    String(id) !== asked && `topic ${asked} was merged into it`,
    spam && h("span", { class: "chip" }, "spam"),
    live && h("a", { href: href("", null, { topic: id }) }, "Show in the galaxy"),
  );
  const nearest = live && panel("Nearest topics", async () => panels.nearestTopics(await panels.neighboursOf(id), 6));
  return [
    heading(label, about, live && pinButton(() => id), allowed("admin") && editButtons(topic)),
    period,
    columns(
      [
        wordsPanel(topic),
        panels.entitiesPanel(id, 10, period),
        panels.sourcesPanel(id, period),
        nearest,
        panels.lineagePanel(id),
      ],
      [
        trendPanel("Share over time", [{ name: label, topic: id }], period),
        wordsOverTime(topic, period),
        panels.rankingPanel("Top documents", [id], period),
      ],
      "narrow-first topic",
    ),
  ];
}

function wordsPanel({ id, status, words: lastWords }) {
  const live = status === "live";
  async function load() {
    const words = live ? await panels.rankedWords(id, SHOWN_WORDS) : lastWords;
    return { body: panels.wordBars(words), rows: words };
  }
  const element = panel("Words", load, { controls: live && panels.relevanceSlider(() => element.reload()) });
  return element;
}

function wordsOverTime(topic, period) {
  const usual = topic.words.slice(0, CHARTED_WORDS).map(({ word }) => word);
  const typed = () => (param("words") ?? "").split(",").map((word) => word.trim());
  const words = () => (typed().some(Boolean) ? [...new Set(typed().filter(Boolean))].slice(0, MAX_LINES) : usual);
  function chart(values) {
    remember({ words: values.get("words") });
    return element.reload();
  }
  const input = h("input", { name: "words", value: param("words"), placeholder: "Any, with commas between" });
  const picker = form(chart, h("div", { class: "row words" }, field("Words", input), h("button", {}, "Chart")));
  const element = wordTrendPanel(topic.id, words, period, picker);
  return element;
}
