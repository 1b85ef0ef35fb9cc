// Ranked lists with a bar for each value.

import { href } from "../address.js";
import { h, largest } from "../dom.js";
import { evenPercent } from "../format.js";

/** An item has a `name` and a `value`, and may have a `link`, a `detail` and a `tone`. */
export function bars(items, format = evenPercent) {
  const most = largest(items.map(({ value }) => Math.abs(value))) || 1;
  const row = ({ name, value, link, detail, tone }) =>
    h(
      "li",
      { class: tone },
      h(link ? "a" : "span", { class: "name", href: link, title: name }, name),
      h("span", { class: "bar", style: { "--part": Math.abs(value) / most } }),
      h("span", { class: "value" }, format(value)),
      detail && h("span", { class: "detail" }, detail),
    );
  return h("ol", { class: "bars" }, items.map(row));
}

export const topicBars = (topics, key, format = evenPercent, extras = () => ({})) =>
  bars(
    topics.map((topic, at) => ({
      name: topic.label,
      value: topic[key],
      link: href("topic", topic.id),
      ...extras(topic, at),
    })),
    format,
  );

export const wordsOf = (topic) => (topic.words ?? []).map(({ word }) => word);

/** A panel's content for a text's tags, each with the words behind it. */
export const explainedTags = (topics) => ({
  body: topicBars(topics, "weight", evenPercent, (topic) => ({ detail: wordsOf(topic).join(" · ") || null })),
  rows: topics.map((topic) => ({ topic: topic.id, label: topic.label, weight: topic.weight, words: wordsOf(topic) })),
});
