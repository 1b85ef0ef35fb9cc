// Several topics side by side, and the documents that hold them all.

import { address, href, remember } from "../address.js";
import { select, topicOptions } from "../components/controls.js";
import { facts, heading, message, swatch } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { periodPicker } from "../components/period.js";
import { rankedWords, rankingPanel, relevanceSlider, wordBars } from "../components/topic-panels.js";
import { trendPanel } from "../components/trends.js";
import { h } from "../dom.js";
import { emit, unlessLeft } from "../events.js";
import { topicsById } from "../known.js";
import { MAX_PINS, pins, setPins } from "../pins.js";

export async function compareView() {
  const all = await unlessLeft(topicsById());
  const named = address().params.getAll("topic").map(Number);
  const ids = [...new Set(named.length ? named : pins())].filter((id) => all.has(id)).slice(0, MAX_PINS);
  const topics = ids.map((id) => all.get(id));
  remember({ topic: ids });
  if (!named.length) setPins(ids); // lets go of those that were merged or have retired

  function choose(chosen) {
    setPins(chosen);
    remember({ topic: chosen });
    emit("redraw");
  }
  const others = topicOptions([...all.values()].filter(({ id }) => !ids.includes(id)));
  const onchange = (event) => choose([...ids, Number(event.target.value)]);
  const adder =
    ids.length < MAX_PINS && select({ "aria-label": "Add a topic", onchange }, [["", "Add a topic…"], ...others]);
  if (!ids.length) {
    const advice = h(
      "p",
      {},
      "Pin topics in the ",
      h("a", { href: "#/" }, "galaxy"),
      ", or choose one here, to compare them and to find the documents that hold them all.",
    );
    return message("No topics are pinned", advice, adder);
  }

  const chip = ({ id, label }, at) =>
    h(
      "span",
      { class: "chip" },
      swatch(at),
      h("a", { href: href("topic", id) }, label),
      h(
        "button",
        { class: "quiet", "aria-label": `Unpin ${label}`, onclick: () => choose(ids.filter((each) => each !== id)) },
        "✕",
      ),
    );
  const period = periodPicker();
  return [
    heading("Compare", facts(`Up to ${MAX_PINS} pinned topics`), period),
    h("div", { class: "row chips" }, topics.map(chip), adder),
    h(
      "div",
      { class: "stack" },
      trendPanel(
        "Share over time",
        topics.map(({ id, label }) => ({ name: label, topic: id })),
        period,
        260,
      ),
      wordsPanel(topics),
      rankingPanel("Documents ranked by these topics", ids, period),
    ),
  ];
}

function wordsPanel(topics) {
  async function load() {
    const lists = await Promise.all(topics.map(({ id }) => rankedWords(id, 10)));
    const column = ({ label }, at) =>
      h("div", { class: `series-${at}` }, h("h3", {}, swatch(at), label), wordBars(lists[at]));
    return {
      body: h("div", { class: "abreast" }, topics.map(column)),
      rows: topics.flatMap(({ id, label }, at) => lists[at].map((word) => ({ topic: id, label, ...word }))),
    };
  }
  const element = panel("Words", load, { controls: relevanceSlider(() => element.reload()) });
  return element;
}
