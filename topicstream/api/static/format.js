// Numbers and times as the page writes them. Times are in UTC, as the service's buckets are.

import { DAY, lengthOf, nameOf } from "./intervals.js";

const numbers = (options) => new Intl.NumberFormat("en", options).format;
const rough = numbers({ maximumSignificantDigits: 3 });

export const whole = numbers({ maximumFractionDigits: 0 });
export const amount = (value) => (Math.abs(value) < 100 ? rough(value) : whole(value));
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent", maximumSignificantDigits: 2 });
export const evenPercent = numbers({ style: "percent", minimumSignificantDigits: 2, maximumSignificantDigits: 2 });
export const decimal = (value) => value.toFixed(2);

const signed = numbers({ signDisplay: "exceptZero", maximumSignificantDigits: 2 });
export const points = (change) => `${signed(100 * change).replace("-", "−")} pt`;

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export const shortened = (text, length) =>
  text.length > length ? `${[...text.slice(0, length + 1)].slice(0, -2).join("").trimEnd()}…` : text;

const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export function partsOf(time) {
  const date = new Date(time);
  const clock = date.toISOString().split("T")[1];
  return {
    year: String(date.getUTCFullYear()),
    month: MONTH_NAMES[date.getUTCMonth()],
    day: date.getUTCDate(),
    minute: clock.slice(0, 5),
    second: clock.slice(0, 8),
  };
}

/** As exact as the interval is. */
export function bucketName(time, interval) {
  const { year, month, day, minute, second } = partsOf(time);
  if (interval.endsWith("y")) return year;
  if (interval.endsWith("mo")) return `${month} ${year}`;
  const date = `${day} ${month} ${year}`;
  return lengthOf(interval) >= DAY ? date : `${date}, ${interval.endsWith("s") ? second : minute}`;
}

export const spanName = (start, interval) =>
  `${/^1[a-z]/.test(interval) && interval !== "1w" ? "" : `The ${nameOf(interval)} from `}${bucketName(start, interval)}`;

/** A book of 1850 is stored as the first instant of that year, and should not read as New Year's Day. */
export function moment(time) {
  if (!time) return null;
  const { month, day, second } = partsOf(time);
  return bucketName(time, second !== "00:00:00" ? "1m" : month === "Jan" && day === 1 ? "1y" : "1d");
}
