// What to do while there is nothing to show yet.

import { href } from "../address.js";
import { allowed } from "../api.js";
import { fill, h } from "../dom.js";
import { whileShown } from "../events.js";
import { counted, percent } from "../format.js";
import { service } from "../live.js";

/** An element that `content(status)` fills at each poll, where its text has changed. */
export function withStatus(element, content) {
  const show = () => {
    const next = fill(h("div"), service.status && content(service.status));
    if (next.textContent !== element.textContent) fill(element, [...next.childNodes]);
  };
  whileShown("status", show);
  show();
  return element;
}

export const noTopicsYet = () =>
  withStatus(h("div"), ({ documents, lag, idle }) => {
    if (!idle) {
      return h(
        "p",
        {},
        `The model is warming up on ${counted(documents + lag, "record")}. Its topics will appear here by themselves. `,
        "If they do not, check that a consumer runs: ",
        h("code", {}, "topicstream consume"),
        ".",
      );
    }
    return [
      h(
        "p",
        {},
        documents ? "The model needs more text to learn from." : "The stream is empty.",
        " Topics appear here as documents arrive.",
      ),
      allowed("write") && h("p", {}, h("a", { class: "button primary", href: href("ingest") }, "Add a file")),
      h(
        "p",
        {},
        "From a terminal: ",
        h("code", {}, "topicstream produce posts.csv"),
        ". For an example: ",
        h("code", {}, "topicstream demo"),
        ".",
      ),
    ];
  });

export const warmUpNotice = () =>
  withStatus(
    h("span", { class: "warming" }),
    (status) => status.warming_up && "Warming up: more documents will sharpen the topics",
  );

export const noAlertsYet = () =>
  withStatus(h("p", { class: "note" }), ({ alerts_warm_up: warm }) =>
    warm < 1
      ? `No alerts yet. They need a history of dated documents to compare with, and have ${percent(warm)} of it. Add more to start them.`
      : "No alerts. New ones appear here as they are raised.",
  );
