// Moves bubbles and their labels apart, no further than they must go. The same input gives the same places.

import { clamp } from "../dom.js";

const GAP = 3;
const GROWING_ROUNDS = 60;
const MOST_ROUNDS = 300;
const PULL = 0.05;
const MOMENTUM = 0.7; // without it, a push takes many rounds to cross a crowd
const GOLDEN_ANGLE = 2.4;

/**
 * A body is a circle of `radius` with a label of `width` by `height` on its centre, and wants to be at `x`, `y`, each
 * from 0 to 1. Gives the centres, and whether any still overlap. Bodies grow from nothing while they push each
 * other, so that neighbours keep their sides and a small change of sizes makes a small change of places.
 */
export function pack(bodies, width, height) {
  const shapes = bodies.map((body, number) => {
    // A pixel aside, each its own way: bodies on one spot would otherwise part along one line only.
    const homeX = width * (0.05 + 0.9 * body.x) + Math.cos(GOLDEN_ANGLE * number);
    const homeY = height * (0.05 + 0.9 * body.y) + Math.sin(GOLDEN_ANGLE * number);
    return { ...capsule(body), number, homeX, homeY, x: homeX, y: homeY, dx: 0, dy: 0 };
  });
  const byLeftEdge = [...shapes];
  let overlap = Infinity;
  for (let round = 1; round <= GROWING_ROUNDS || (overlap > GAP / 2 && round < MOST_ROUNDS); round++) {
    const scale = Math.min(1, round / GROWING_ROUNDS);
    overlap = push(byLeftEdge, scale);
    for (const shape of shapes) {
      const [across, down, pull] = [shape.reach + shape.radius, shape.radius, PULL * (1 - scale)];
      shape.x = clamp(shape.x + shape.dx + pull * (shape.homeX - shape.x), across, width - across);
      shape.y = clamp(shape.y + shape.dy + pull * (shape.homeY - shape.y), down, height - down);
      shape.dx *= MOMENTUM;
      shape.dy *= MOMENTUM;
    }
  }
  return { places: shapes.map(({ x, y }) => ({ x, y })), crowded: overlap > GAP / 2 };
}

/** All within `radius` of a level line that runs `reach` to either side. It holds the circle and the label. */
function capsule({ radius, width, height }) {
  const outer = Math.max(radius, height / 2 + 1);
  return { radius: outer + GAP / 2, reach: Math.max(0, width / 2 - Math.sqrt(outer ** 2 - (height / 2) ** 2)) };
}

export function areaOf(body) {
  const { radius, reach } = capsule(body);
  return Math.PI * radius ** 2 + 4 * radius * reach;
}

/** Adds up each shape's push from its neighbours, and gives the deepest overlap. */
function push(shapes, scale) {
  const left = (shape) => shape.x - scale * (shape.reach + shape.radius);
  shapes.sort((a, b) => left(a) - left(b));
  let deepest = 0;
  for (let i = 0; i < shapes.length; i++) {
    const a = shapes[i];
    const right = 2 * a.x - left(a);
    for (let j = i + 1; j < shapes.length && left(shapes[j]) < right; j++) {
      const b = shapes[j];
      const [across, down] = [b.x - a.x, b.y - a.y || (b.number - a.number) / 1000];
      const beyond = Math.max(0, Math.abs(across) - scale * (a.reach + b.reach));
      const depth = scale * (a.radius + b.radius) - Math.sqrt(beyond ** 2 + down ** 2);
      if (depth <= 0) continue;
      deepest = Math.max(deepest, depth);
      // Partly along the line between the centres, or a pile of labels could never slide apart.
      const sideways = Math.sign(across || b.number - a.number) * beyond + across / 8;
      const force = (0.3 * depth) / Math.sqrt(sideways ** 2 + down ** 2);
      a.dx -= force * sideways;
      a.dy -= force * down;
      b.dx += force * sideways;
      b.dy += force * down;
    }
  }
  return deepest;
}
