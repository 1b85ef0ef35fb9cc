// How an alert is named, listed and told.

import { href } from "../address.js";
import { h } from "../dom.js";
import { amount, moment } from "../format.js";
import { facts } from "./layout.js";

export const KINDS = {
  topic: "Topic spike",
  entity: "Entity spike",
  entity_topic: "Entity within a topic",
  words: "Burst of words",
  new_topic: "New topic",
  drift: "Drift",
};

/** By the topic's label of today, if it is live. */
export function titleOf(alert, topics) {
  const label = topics.get(alert.topic)?.label ?? alert.label;
  if (alert.kind === "words") return alert.words.slice(0, 4).join(", ");
  if (alert.kind === "drift") return "The stream has drifted";
  return [alert.entity, label].filter(Boolean).join(" in ");
}

export function sizeOf({ kind, observed, expected }) {
  if (kind === "new_topic") return `${amount(observed)} documents`;
  return `${amount(observed)}${kind === "drift" ? "" : " seen"}, ${expected < 0.1 ? "under 0.1" : amount(expected)} expected`;
}

export function alertList(alerts, topics, linkOf = (alert) => href("alerts", null, { alert: alert.id })) {
  const item = (alert) =>
    h(
      "li",
      {},
      h("a", { href: linkOf(alert), "data-alert": alert.id }, titleOf(alert, topics)),
      facts(moment(alert.start), KINDS[alert.kind], sizeOf(alert)),
    );
  return h("ol", { class: "documents" }, alerts.map(item));
}
