// A volume from its start to its end: a strip for each of its main topics, darker where a passage has more of it.

import { href } from "../address.js";
import { h, svg } from "../dom.js";
import { percent } from "../format.js";

export function passageStrips({ topics, passages }) {
  let reached = 0;
  const starts = passages.map(({ share }) => (reached += share) - share);
  function strip({ id, label }) {
    const cell = ({ share, topics: tags }, at) => {
      const weight = tags.find((tag) => tag.id === id)?.weight;
      const box = { x: starts[at], width: share, height: 1, "fill-opacity": weight };
      return weight ? svg("rect", box, svg("title", {}, `Passage ${at + 1}: ${percent(weight)}`)) : null;
    };
    const frame = {
      viewBox: `0 0 ${reached} 1`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": `${label}, by passage`,
    };
    return [h("a", { href: href("topic", id), title: label }, label), svg("svg", frame, passages.map(cell))];
  }
  const scale = h("div", { class: "scale" }, h("span", {}, "Passage 1"), h("span", {}, String(passages.length)));
  return {
    body: h("div", { class: "strips" }, topics.map(strip), scale),
    rows: passages.flatMap((each, at) =>
      each.topics.map(({ id, label, weight }) => ({ passage: at + 1, topic: id, label, weight })),
    ),
  };
}
