// Intervals such as 1h or 1mo, cut as the service cuts them. Times are milliseconds, in UTC.

export const DAY = 86_400_000;
const LENGTHS = { s: 1000, m: 60_000, h: 3_600_000, d: DAY, w: 7 * DAY, mo: 30.44 * DAY, y: 365.25 * DAY };
const NAMES = { s: "second", m: "minute", h: "hour", d: "day", w: "week", mo: "month", y: "year" };
const MONTHS = { mo: 1, y: 12 };
const A_MONDAY = 4 * DAY;

function parse(interval) {
  const [, count, unit] = /^(\d+)(\w+)$/.exec(interval);
  return { count: Number(count), unit, months: count * (MONTHS[unit] ?? 0) };
}

export function lengthOf(interval) {
  const { count, unit } = parse(interval);
  return count * LENGTHS[unit];
}

export function nameOf(interval) {
  const { count, unit } = parse(interval);
  return count === 1 ? NAMES[unit] : `${count} ${NAMES[unit]}s`;
}

const monthOf = (time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth();
const startOfMonth = (month) => new Date(0).setUTCFullYear(0, month);

export function floor(time, interval) {
  const { months } = parse(interval);
  if (months) return startOfMonth(months * Math.floor(monthOf(time) / months));
  return A_MONDAY + lengthOf(interval) * Math.floor((time - A_MONDAY) / lengthOf(interval));
}

export function after(start, interval) {
  const { months } = parse(interval);
  return months ? startOfMonth(monthOf(start) + months) : start + lengthOf(interval);
}

/** Whether whole buckets fill it. */
export function isMadeOf(interval, bucket) {
  const [{ months }, { months: bucketMonths }] = [parse(interval), parse(bucket)];
  if (bucketMonths) return months > 0 && months % bucketMonths === 0;
  return (months ? DAY : lengthOf(interval)) % lengthOf(bucket) === 0;
}
