// The galaxy's picture: a link for each topic, which the arrow keys move between.

import { fill, h, onWidth, svg } from "../dom.js";
import { percent, points } from "../format.js";
import { layOut, LINE_HEIGHT } from "./galaxy-layout.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const AROUND_FRAME = 166; // the height of the page's header and the galaxy's own

let last = null; // so that coming back to the galaxy costs nothing

/**
 * `show(topics, look)` draws them. `look(topic)` gives its `link`, its `tone` and that tone's `strength` from 0 to 1,
 * and whether it is `chosen`, `pinned` or `dimmed`. The same topics keep their elements, and so the focus.
 */
export function bubbleChart() {
  const picture = svg("svg", { role: "group", "aria-label": "Topics. The arrow keys move between them.", onkeydown });
  const frame = h("div", { class: "galaxy" }, picture);
  let [topics, look, width, drawn] = [[], null, 0, []];

  function draw() {
    if (!width || !topics.length) return;
    const focused = drawn.find(({ element }) => element === document.activeElement)?.topic.id;
    const height = Math.max(440, Math.min(innerHeight - AROUND_FRAME, 1.5 * width));
    if (last?.topics !== topics || last.width !== width || last.height !== height) {
      last = { topics, width, height, layout: layOut(topics, width, height) };
    }
    const { layout } = last;
    drawn = layout.bubbles.map((bubble) => ({ ...bubble, element: bubbleElement(bubble) }));
    picture.setAttribute("width", layout.width);
    picture.setAttribute("height", layout.height);
    fill(
      picture,
      drawn.map(({ element }) => element),
    );
    paint();
    drawn.find(({ topic }) => topic.id === focused)?.element.focus({ preventScroll: true });
  }

  function paint() {
    const entry = drawn.find(({ topic }) => look(topic).chosen) ?? drawn[0];
    for (const { topic, element } of drawn) {
      const { link, tone, strength, ...states } = look(topic);
      element.setAttribute("href", link);
      element.setAttribute("tabindex", element === entry.element ? 0 : -1);
      element.setAttribute("class", ["bubble", tone, ...Object.keys(states).filter((name) => states[name])].join(" "));
      element.style.setProperty("--strength", `${Math.round(100 * strength)}%`);
    }
  }

  function onkeydown(event) {
    const from = drawn.find(({ element }) => element === event.target);
    if (!from || !DIRECTIONS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [right, down] = DIRECTIONS[event.key];
    const ahead = ({ x, y }) => (x - from.x) * right + (y - from.y) * down;
    const cost = (to) => ahead(to) + 2 * Math.abs((to.x - from.x) * down + (to.y - from.y) * right);
    drawn
      .filter((to) => ahead(to) > 0)
      .sort((a, b) => cost(a) - cost(b))[0]
      ?.element.focus();
  }

  onWidth(frame, (newWidth) => {
    width = newWidth;
    draw();
  });
  frame.show = (newTopics, newLook) => {
    const same = newTopics === topics;
    [topics, look] = [newTopics, newLook];
    if (same) paint();
    else draw();
  };
  return frame;
}

function bubbleElement({ topic, x, y, radius, lines, size }) {
  const about = [topic.label, percent(topic.share), topic.trend && points(topic.trend), topic.spam && "spam"]
    .filter(Boolean)
    .join(" · ");
  const line = (text, at) =>
    svg("tspan", { x: 0, y: size * (0.33 + LINE_HEIGHT * (at - (lines.length - 1) / 2)) }, text);
  return svg(
    "a",
    { transform: `translate(${x.toFixed(1)} ${y.toFixed(1)})`, "aria-label": about, "data-topic": topic.id },
    svg("title", {}, `${about}\n${topic.words.join(", ")}`),
    svg("circle", { r: radius.toFixed(1) }),
    svg("text", { "font-size": size }, lines.map(line)),
  );
}
