// Round numbers and round times for a chart's axes.

import { partsOf } from "../format.js";
import { after, DAY, floor, lengthOf } from "../intervals.js";

const STEPS =
  "1s 5s 15s 30s 1m 5m 15m 1h 3h 6h 12h 1d 2d 1w 2w 1mo 3mo 6mo 1y 2y 5y 10y 20y 50y 100y 200y 500y 2000y".split(" ");

/** From 0 to at least `most`, in at most `room` steps. */
export function valueTicks(most, room) {
  if (!(most > 0)) return [0, 1];
  const power = 10 ** Math.floor(Math.log10(most / room));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= most / room);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}

/** As many ticks as `width` pixels have room for, but none finer than the interval. */
export function timeTicks(first, last, width, interval) {
  const room = (step) => (step.endsWith("y") ? 48 : 76);
  const fits = (step) =>
    (width * lengthOf(step)) / (last - first) >= room(step) && lengthOf(step) >= lengthOf(interval);
  const step = STEPS.find(fits) ?? STEPS.at(-1);
  const ticks = [];
  for (let time = floor(first, step); time < last; time = after(time, step)) {
    if (time >= first) ticks.push({ time, name: tickName(time, step, !ticks.length) });
  }
  return ticks.length ? ticks : [{ time: first, name: tickName(first, interval, true) }];
}

function tickName(time, step, isFirst) {
  const { year, month, day, minute, second } = partsOf(time);
  if (step.endsWith("y")) return year;
  if (step.endsWith("mo")) return isFirst || month === "Jan" ? `${month} ${year}` : month;
  if (step.endsWith("s")) return second;
  if (lengthOf(step) >= DAY) return isFirst ? `${day} ${month} ${year}` : `${day} ${month}`;
  return minute === "00:00" ? `${day} ${month}` : isFirst ? `${day} ${month} ${minute}` : minute;
}
