// The whole stream: its size over time, the topics that rise and fall, its entities and its odd documents.

import { get } from "../api.js";
import { topicBars } from "../components/bars.js";
import { documentList } from "../components/documents.js";
import { columns, facts, heading, message, note, tiles } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { countPoints, periodPicker } from "../components/period.js";
import { noTopicsYet } from "../components/states.js";
import { timeChart } from "../components/time-chart.js";
import { entitiesPanel } from "../components/topic-panels.js";
import { sum } from "../dom.js";
import { emit, unlessLeft, whileShown } from "../events.js";
import { amount, bucketName, compact, points, whole } from "../format.js";
import { corpus, galaxy } from "../known.js";

const MOVERS = 10;

export async function corpusView() {
  const { first, undated } = await unlessLeft(corpus());
  if (!first && !undated.documents) {
    corpus.forget();
    whileShown("grown", () => emit("redraw"));
    return message("No documents yet", noTopicsYet());
  }
  const period = periodPicker();
  const dated = (title, load) => period.governs(panel(title, async () => ((await corpus()).first ? load() : null)));
  let asking = null; // one answer serves both directions
  const movers = () => (asking ??= get("trends/movers", period.range()).finally(() => (asking = null)));
  const unusual = period.governs(panel("Unusual documents", () => loadUnusual(period)));
  return [
    heading("Corpus", facts(first ? "Times are in UTC" : "No document has a date, so there are no trends"), period),
    period.governs(panel("Size", async () => totals(await period.sizes()))),
    first &&
      columns(
        dated("Documents over time", async () => sizeChart(await period.sizes(), "documents")),
        dated("Tokens over time", async () => sizeChart(await period.sizes(), "tokens")),
        "level",
      ),
    first &&
      columns(
        dated("Rising topics", async () => moverBars((await movers()).rising, "rising")),
        dated("Falling topics", async () => moverBars((await movers()).falling, "falling")),
        "level",
      ),
    columns([entitiesPanel(null, 25, period), !first && panel("Largest topics", loadLargest)], unusual),
  ];
}

async function totals({ first, last, interval, buckets, undated }) {
  const [documents, tokens] = ["documents", "tokens"].map((name) =>
    sum([undated, ...buckets].map((each) => each[name])),
  );
  const topics = (await galaxy()).topics.length;
  const span = first && [...new Set([first, last].map((time) => bucketName(time, interval)))].join(" – ");
  const items = [
    ["Documents", whole(documents)],
    ["Content tokens", compact(tokens)],
    ["Topics", whole(topics)],
    span && ["Dated", span],
    span && undated.documents && ["Undated", whole(undated.documents)],
  ];
  return {
    body: tiles(items.filter(Boolean)),
    rows: [{ documents, tokens, topics, first, last, undated: undated.documents }],
  };
}

function sizeChart({ buckets, interval }, name) {
  const series = [{ name, points: countPoints(buckets, interval, (each) => each[name]) }];
  return { body: timeChart(series, { interval, format: whole }), rows: buckets };
}

function moverBars(topics, tone) {
  if (!topics.length) return { body: note(`No topic's share is ${tone} by more than chance in this period.`) };
  const about = note("Change of share over the period, in percentage points.");
  return { body: [about, topicBars(topics.slice(0, MOVERS), "change", points, () => ({ tone }))], rows: topics };
}

async function loadLargest() {
  const { topics } = await galaxy();
  return { body: topicBars(topics.slice(0, 25), "share"), rows: topics };
}

async function loadUnusual(period) {
  const { anomalies: all } = await get("anomalies", { limit: 100, ...period.range() });
  // One odd volume would fill the list with its passages.
  const isFirst = ({ title, time }, at) =>
    !title || all.findIndex((each) => each.title === title && each.time === time) === at;
  const anomalies = all.filter(isFirst).slice(0, 10);
  const list = documentList(anomalies, ({ score }) => [`${amount(score)} standard deviations`]);
  return anomalies.length ? { body: [note("Those that the topics explain worst."), list], rows: anomalies } : null;
}
