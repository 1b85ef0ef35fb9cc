// Values over time: bars for one series, lines for several. The pointer or the arrow keys read them.

import { clamp, fill, h, largest, onWidth, svg } from "../dom.js";
import { amount, compact, spanName } from "../format.js";
import { timeTicks, valueTicks } from "./axes.js";
import { note, swatch } from "./layout.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 8, 16, 22];
const DOUBTFUL_HEADROOM = 1.5;

/**
 * A series has a `name` and `points`, each with a `start`, an `end` and a `value`. A point with a `doubt` is drawn
 * faint, and cut off if it would dwarf the others. A mark has a `start`, an `end`, a `name` and a `link`.
 */
export function timeChart(series, { interval, format = amount, axisFormat = compact, marks = [], height = 210 }) {
  const all = series.flatMap(({ points }) => points);
  const slots = [...new Map(all.map((point) => [point.start, point])).values()].sort((a, b) => a.start - b.start);
  if (!slots.length) return note("No documents in this period.");
  const [first, last] = [slots[0].start, slots.at(-1).end];
  const highest = (points) => largest(points.map(({ value }) => value));
  const marked = (point) => marks.some(({ start, end }) => start < point.end && point.start <= end);
  const sure = highest(all.filter((point) => !point.doubt || marked(point))) || Infinity;
  const ticks = valueTicks(Math.min(highest(all), DOUBTFUL_HEADROOM * sure), Math.round(height / 40));
  const y = (value) => height - BOTTOM - Math.min(value / ticks.at(-1), 1) * (height - TOP - BOTTOM);
  const shownMarks = marks.filter(({ start, end }) => end >= first && start < last);

  const picture = svg("svg", { width: "100%", height });
  const cursor = svg("line", { class: "cursor", y1: TOP, y2: height - BOTTOM });
  const readout = h("div", { class: "readout", role: "status" });
  let x, width, place;

  function draw(newWidth) {
    width = newWidth;
    x = (time) => LEFT + ((clamp(time, first, last) - first) / (last - first)) * (width - LEFT - RIGHT);
    const level = (value) => [
      svg("line", { class: "grid", x1: LEFT, x2: width - RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, axisFormat(value)),
    ];
    const date = ({ time, name }) => [
      svg("line", { class: "tick", x1: x(time), x2: x(time), y1: y(0), y2: y(0) + 4 }),
      svg("text", { x: Math.min(x(time), width - 3.3 * name.length), y: height - 5, "text-anchor": "middle" }, name),
    ];
    const band = ({ start, end }) =>
      svg("rect", { class: "band", x: x(start), y: TOP, width: Math.max(x(end) - x(start), 2), height: y(0) - TOP });
    const flag = ({ start, name, link }) =>
      svg(
        "a",
        { class: "flag", href: link, "aria-label": name },
        svg("title", {}, name),
        svg("path", { d: `M${x(start) + 1},${TOP}l-6,-11h12z` }),
      );
    fill(
      picture,
      ticks.map(level),
      timeTicks(first, last, width - LEFT, interval).map(date),
      shownMarks.map(band),
      series.map(({ points }, at) =>
        svg("g", { class: `series-${at}` }, (series.length > 1 ? line : columns)(points, x, y)),
      ),
      cursor,
      shownMarks.map(flag),
    );
  }

  function read(at) {
    place = clamp(at, 0, slots.length - 1);
    const { start, end, doubt } = slots[place];
    const middle = x((start + end) / 2);
    const value = ({ name, points }, number) => {
      const point = points.find((each) => each.start === start);
      return h("div", {}, swatch(number), h("span", {}, name), h("b", {}, format(point?.value ?? 0)));
    };
    fill(readout, h("strong", {}, spanName(start, interval), doubt && ` (${doubt})`), series.map(value));
    cursor.setAttribute("transform", `translate(${middle})`);
    element.classList.add("reading");
    const beside = middle > width / 2 ? middle - readout.offsetWidth - 10 : middle + 10;
    readout.style.left = `${clamp(beside, 0, width - readout.offsetWidth)}px`;
  }

  function onpointermove(event) {
    const at = event.clientX - picture.getBoundingClientRect().left;
    const gaps = slots.map(({ start, end }) => Math.abs(x((start + end) / 2) - at));
    read(gaps.reduce((best, gap, each) => (gap < gaps[best] ? each : best), 0));
  }

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    read((place ?? slots.length) + step);
  }

  const leave = () => element.classList.remove("reading");
  const label = `${series.map(({ name }) => name).join("; ")}, over time. The left and right arrows read the values.`;
  const listeners = { onpointermove, onpointerdown: onpointermove, onkeydown, onpointerleave: leave, onblur: leave };
  const element = h(
    "div",
    { class: "chart", tabindex: 0, role: "group", "aria-label": label, ...listeners },
    picture,
    readout,
  );
  onWidth(element, draw);
  const doubted = all.find(({ doubt }) => doubt);
  const keys = [
    ...(series.length > 1 ? series.map(({ name }, at) => [swatch(at), name]) : []),
    ...(shownMarks.length ? [[h("span", { class: "flag" }, "▼"), "alert"]] : []),
    ...(series.length === 1 && doubted ? [[swatch("0 faint"), doubted.doubt]] : []),
  ];
  return [
    element,
    keys.length > 0 &&
      h(
        "ul",
        { class: "legend" },
        keys.map((key) => h("li", {}, key)),
      ),
  ];
}

function columns(points, x, y) {
  const column = ({ start, end, value }) => {
    const room = x(end) - x(start);
    const width = room > 4 ? Math.min(room * 0.85, 60) : Math.max(room, 1.5);
    return `M${x(start) + (room - width) / 2},${y(0)}V${y(value)}h${width}V${y(0)}z`;
  };
  const path = (kind, some) => svg("path", { class: kind, d: some.map(column).join("") });
  return [
    path(
      "columns",
      points.filter(({ doubt }) => !doubt),
    ),
    path(
      "columns faint",
      points.filter(({ doubt }) => doubt),
    ),
  ];
}

/** Solid between sure neighbours, and faint across a gap or a doubt. */
function line(points, x, y) {
  const at = ({ start, end, value }) => `${x((start + end) / 2)},${y(value)}`;
  const sure = (a, b) => a && b && a.end === b.start && !a.doubt && !b.doubt;
  const solid = points.map((point, n) => `${sure(points[n - 1], point) ? "L" : "M"}${at(point)}`);
  const faint = points.map((point, n) => `${n && !sure(points[n - 1], point) ? "L" : "M"}${at(point)}`);
  const alone = points.filter((point, n) => !point.doubt && !sure(points[n - 1], point) && !sure(point, points[n + 1]));
  return [
    svg("path", { class: "line faint", d: faint.join("") }),
    svg("path", { class: "line", d: solid.join("") }),
    svg("path", { class: "dots", d: alone.map((point) => `M${at(point)}h0`).join("") }),
  ];
}
