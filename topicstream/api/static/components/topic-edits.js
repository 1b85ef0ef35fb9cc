// Renaming a topic, marking it as spam and merging it.

import { href } from "../address.js";
import { get, send } from "../api.js";
import { h } from "../dom.js";
import { emit } from "../events.js";
import { galaxy, topicsById } from "../known.js";
import { ask, field, select } from "./controls.js";
import { note } from "./layout.js";

async function edit(method, path, body) {
  const topic = await send(method, path, body);
  galaxy.forget();
  const address = href("topic", topic.id);
  if (location.hash.split("?")[0] === address) emit("redraw");
  else location.hash = address;
}

function rename({ id, label }) {
  ask(
    "Rename this topic",
    "Save",
    (values) => edit("PATCH", `topics/${id}`, { label: values.get("label").trim() || null }),
    field(
      "Label",
      h("input", { name: "label", value: label, maxlength: 200, onfocus: (event) => event.target.select() }),
    ),
    note("Everyone sees the label, and it stays as the model learns. An empty one brings the automatic label back."),
  );
}

function markSpam({ id, spam }) {
  ask(
    spam ? "Is this topic not spam?" : "Is this topic spam?",
    spam ? "Remove the mark" : "Mark it",
    () => edit("PATCH", `topics/${id}`, { spam: !spam }),
    note("Documents that are mostly spam stay in the archive, but raise no alerts."),
  );
}

async function merge({ id, label }) {
  const [{ distances }, topics] = await Promise.all([get(`topics/${id}/distances`), topicsById()]);
  const others = distances.filter((other) => other.id !== id && topics.has(other.id));
  ask(
    `Merge “${label}”`,
    "Merge for good",
    (values) => edit("POST", `topics/${id}/merge`, { into: Number(values.get("into")) }),
    field(
      "Into (nearest first)",
      select(
        { name: "into", required: true },
        others.map((other) => [other.id, topics.get(other.id).label]),
      ),
    ),
    note("Its documents, trend and links go to that topic. This cannot be undone."),
  );
}

export const editButtons = (topic) => [
  h("button", { onclick: () => rename(topic) }, "Rename"),
  h("button", { onclick: () => markSpam(topic) }, topic.spam ? "Not spam" : "Mark as spam"),
  topic.status === "live" && h("button", { onclick: () => merge(topic).catch(() => emit("redraw")) }, "Merge…"),
];
