// The size, label and place of each topic's bubble, in pixels.

import { clamp, largest, sum } from "../dom.js";
import { areaOf, pack } from "./packing.js";

export const LINE_HEIGHT = 1.12;
const BUBBLE_COVER = 0.36; // of the frame
const MOST_COVER = 0.62; // by bubbles and labels: any denser, and they are pushed far from their places
const [CROWD, CROWD_COVER] = [300, 0.45]; // so many take too long to settle unless they have more room
const LABEL_EMS = 8;

const pen = new OffscreenCanvas(1, 1).getContext("2d");
pen.font = `100px ${getComputedStyle(document.body).fontFamily}`;
const ems = (text) => pen.measureText(text).width / 100;

/** Where the labels would not fit the frame at a readable size, the picture is larger than the frame. */
export function layOut(topics, frameWidth, frameHeight) {
  const room = (frameWidth * frameHeight) / topics.length;
  const smallest = clamp(Math.round(Math.sqrt(room) / 9), 10, 14);
  const total = sum(topics.map(({ share }) => share)) || 1;
  const widest =
    (Math.PI * (Math.min(frameWidth, frameHeight) / 6) ** 2 * total) / largest(topics.map(({ share }) => share));
  const area = Math.min(BUBBLE_COVER * topics.length * Math.max(room, 2500), widest);
  const bubbles = topics
    .toSorted((a, b) => a.id - b.id)
    .map((topic) => {
      const radius = Math.max(4, Math.sqrt((area * topic.share) / total / Math.PI));
      const lines = linesOf(topic.label, room > 7000 || radius > 2.6 * smallest ? 3 : 2);
      const [across, down] = [Math.max(...lines.map(ems)), lines.length * LINE_HEIGHT];
      const size = clamp(Math.floor((1.7 * radius) / Math.hypot(across, down)), smallest, smallest + 5);
      return {
        topic,
        x: spread(topic.x),
        y: spread(topic.y),
        radius,
        lines,
        size,
        width: across * size,
        height: down * size,
      };
    });
  const needed = sum(bubbles.map(areaOf)) / (topics.length > CROWD ? CROWD_COVER : MOST_COVER);
  for (let growth = Math.max(1, needed / (frameWidth * frameHeight)); ; growth *= 1.15) {
    // Taller first, since a page scrolls that way anyhow.
    const height = frameHeight * Math.min(growth, Math.sqrt(1.8 * growth));
    const width = Math.max(frameWidth, Math.round((growth * frameWidth * frameHeight) / height));
    const { places, crowded } = pack(bubbles, width, height);
    if (!crowded) return { width, height, bubbles: bubbles.map((bubble, at) => ({ ...bubble, ...places[at] })) };
  }
}

/** The service fills a disc, most thickly at its centre. This opens the centre, and reaches into the corners. */
const spread = (place) => 0.45 * place + 0.55 * (0.5 - Math.cos(Math.PI * place) / 2);

/** An automatic label has a term on each line. A person's is wrapped. */
function linesOf(label, most) {
  if (label.includes(", "))
    return label
      .split(", ")
      .slice(0, most)
      .map((line) => fitted(line));
  const lines = [];
  for (const word of label.split(" ")) {
    const joins = lines.length === most || (lines.length && ems(`${lines.at(-1)} ${word}`) < LABEL_EMS - 1);
    lines.push(joins ? `${lines.pop()} ${word}` : word);
  }
  return lines.map((line) => fitted(line));
}

function fitted(line) {
  if (ems(line) <= LABEL_EMS) return line;
  const letters = [...line].slice(0, 40);
  while (ems(`${letters.join("")}…`) > LABEL_EMS) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}
