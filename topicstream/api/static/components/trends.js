// Panels that chart topics, entities and words over time.

import { href } from "../address.js";
import { get } from "../api.js";
import { amount, compact, percent } from "../format.js";
import { toggle } from "./controls.js";
import { panel } from "./panel.js";
import { countPoints, sharePoints } from "./period.js";
import { timeChart } from "./time-chart.js";

const PER_WORDS = 10_000;
const AS_SHARE = { format: percent, axisFormat: percent };

export const alertMark = (alert) => ({
  start: Date.parse(alert.start),
  end: Date.parse(alert.end ?? alert.raised_at),
  name: `Alert: ${alert.words.slice(0, 4).join(", ") || alert.kind}`,
  link: href("alerts", null, { alert: alert.id }),
});

/** `subjects` have a `name`, and the `topic` or `entity` that /v1/trends takes. */
export async function trendChart(subjects, scope, { counts, ...options }) {
  const trends = await Promise.all(subjects.map(({ topic, entity }) => get("trends", { topic, entity, ...scope })));
  const series = trends.map(({ buckets, interval }, at) => ({
    name: subjects[at].name,
    points: counts
      ? countPoints(buckets, interval, ({ count }) => count)
      : sharePoints(buckets, interval, ({ share }) => share),
  }));
  return {
    body: timeChart(series, {
      interval: trends[0].interval,
      ...(counts ? {} : AS_SHARE),
      ...options,
      marks: await options.marks,
    }),
    rows: trends.flatMap(({ buckets }, at) => buckets.map((each) => ({ ...subjects[at], ...each }))),
  };
}

/** Per so many of all words by default, so that a growing corpus lifts none. */
export async function wordChart(question, sizes, { counts, ...options }) {
  const { interval, buckets } = sizes;
  const { series } = await get("word-trends", { ...question, interval });
  const lines = series.map(({ word, buckets: uses }) => {
    const byStart = new Map(uses.map(({ start, count }) => [start, count]));
    const count = ({ start }) => byStart.get(start) ?? 0;
    const rate = (each) => (PER_WORDS * count(each)) / (each.tokens || 1);
    return {
      name: word,
      points: counts ? countPoints(buckets, interval, count) : sharePoints(buckets, interval, rate),
      rows: buckets.map((each) => ({ word, start: each.start, count: count(each), tokens: each.tokens })),
    };
  });
  return {
    body: timeChart(lines, { interval, format: amount, axisFormat: compact, ...options, marks: await options.marks }),
    rows: lines.flatMap(({ rows }) => rows),
  };
}

const marksOf = (filter) =>
  get("alerts", { ...filter, order: "newest", limit: 200 }).then(
    ({ alerts }) => alerts.map(alertMark),
    () => [],
  );

export function trendPanel(title, subjects, period, height) {
  const measure = toggle("measure", { share: "Share", count: "Documents" }, () => element.reload());
  const [topic, entity] = ["topic", "entity"].map((key) => subjects.map((each) => each[key]));
  async function load() {
    const { first, interval } = await period.sizes();
    if (!first && period.hidden) return null;
    const options = { counts: measure.value() === "count", marks: marksOf({ topic, entity }), height };
    return trendChart(subjects, { ...period.range(), interval }, options);
  }
  const element = panel(title, load, { controls: measure });
  return period.governs(element);
}

/** `words` gives those to chart. */
export function wordTrendPanel(topic, words, period, picker) {
  const measure = toggle("uses", { rate: "Per 10,000 words", count: "Count" }, () => element.reload());
  async function load() {
    const sizes = await period.sizes();
    if ((!sizes.first && period.hidden) || !words().length) return null;
    const options = { counts: measure.value() === "count", marks: marksOf({ topic }) };
    const { body, rows } = await wordChart({ topic, word: words(), ...period.range() }, sizes, options);
    return { body: [body, picker], rows };
  }
  const element = panel("Words over time", load, { controls: measure });
  return period.governs(element);
}
