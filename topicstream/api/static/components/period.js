// The period and the interval that a view's charts share, and buckets as a chart's points.

import { param, remember } from "../address.js";
import { get } from "../api.js";
import { fill, h, sum } from "../dom.js";
import { whileShown } from "../events.js";
import { after, DAY, isMadeOf, lengthOf, nameOf } from "../intervals.js";
import { bucket, corpus } from "../known.js";
import { field, select } from "./controls.js";

const INTERVALS = ["1m", "5m", "15m", "1h", "6h", "1d", "1w", "1mo", "3mo", "1y", "5y", "10y", "50y"];
const MOST_BUCKETS = 3000;
const STRAY_SHARE = 0.002;

/**
 * The controls, which a stream with no dates does without. `range()` gives the API's `from` and `to`, `sizes()` the
 * corpus in that range, and `governs(panel)` has a panel reloaded on a change.
 */
export function periodPicker() {
  const panels = [];
  const intervals = h("span");
  let asked = null;

  function change(event) {
    remember({ [event.target.name]: event.target.value });
    asked = null;
    panels.forEach((panel) => panel.reload());
    offerIntervals();
  }

  function range() {
    const last = Date.parse(param("to")); // the user's last day is included
    return { from: param("from"), to: Number.isNaN(last) ? null : new Date(last + DAY).toISOString() };
  }

  function sizes() {
    const question = { ...range(), interval: param("interval") };
    return Object.values(question).some(Boolean) ? (asked ??= get("corpus", question)) : corpus();
  }

  async function offerIntervals() {
    try {
      element.hidden = !(await corpus()).first;
      const [{ first, last, interval }, finest] = await Promise.all([sizes(), bucket()]);
      const span = Date.parse(last) - Date.parse(first);
      const suits = (each) =>
        isMadeOf(each, finest) && lengthOf(each) < span / 2 && lengthOf(each) > span / MOST_BUCKETS;
      const offered = [...new Set([interval, ...[finest, ...INTERVALS].filter(suits)])].sort(
        (a, b) => lengthOf(a) - lengthOf(b),
      );
      const focused = intervals.contains(document.activeElement);
      fill(
        intervals,
        field(
          "By",
          select(
            { name: "interval" },
            offered.map((each) => [each, nameOf(each)]),
            interval,
          ),
        ),
      );
      if (focused) intervals.querySelector("select").focus();
    } catch {
      // The panels ask the same, and show the cause.
    }
  }

  const date = (label, name) => field(label, h("input", { type: "date", name, value: param(name), max: "9999-12-30" }));
  const element = h(
    "div",
    { class: "row period", hidden: true, onchange: change },
    date("From", "from"),
    date("To", "to"),
    intervals,
  );
  whileShown("grown", () => {
    asked = null;
    if (element.hidden) offerIntervals();
  });
  offerIntervals();
  const governs = (panel) => (panels.push(panel), panel);
  return Object.assign(element, { range, sizes, governs });
}

/** A count is in doubt until its bucket is over. */
export const countPoints = (buckets, interval, valueOf) =>
  toPoints(buckets, interval, valueOf, ({ partial }) => partial && "not over yet");

/** A share is in doubt where far fewer documents than usual stand behind it. */
export function sharePoints(buckets, interval, valueOf) {
  const mean = sum(buckets.map(({ documents }) => documents)) / buckets.length;
  return toPoints(
    buckets,
    interval,
    valueOf,
    ({ documents }) => documents < Math.min(mean / 8, 200) && "too few documents to rely on",
  );
}

function toPoints(buckets, interval, valueOf, doubtOf) {
  return withoutStrays(buckets).map((each) => {
    const start = Date.parse(each.start);
    return { start, end: after(start, interval), value: valueOf(each), doubt: doubtOf(each) };
  });
}

/** One post dated 1970 would otherwise squeeze all the others against the edge. */
function withoutStrays(buckets) {
  const total = sum(buckets.map(({ documents }) => documents));
  let seen = 0;
  const usual = buckets.filter(
    ({ documents }) => (seen += documents) > STRAY_SHARE * total && seen - documents < (1 - STRAY_SHARE) * total,
  );
  if (usual.length < 2) return buckets;
  const [first, last] = [usual[0], usual.at(-1)].map(({ start }) => Date.parse(start));
  return buckets.filter(({ start }) => Math.abs(Date.parse(start) - (first + last) / 2) <= last - first);
}
