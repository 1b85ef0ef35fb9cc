// The topics that this browser has pinned for comparison.

import { emit } from "./events.js";

export const MAX_PINS = 7; // as many as the palette tells apart

export const pins = () => JSON.parse(localStorage.getItem("pins") ?? "[]");

export function setPins(ids) {
  localStorage.setItem("pins", JSON.stringify(ids.slice(-MAX_PINS)));
  emit("pins");
}

export const togglePin = (id) => setPins(pins().includes(id) ? pins().filter((each) => each !== id) : [...pins(), id]);
