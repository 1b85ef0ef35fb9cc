// Lists of documents.

import { href } from "../address.js";
import { h } from "../dom.js";
import { moment, shortened } from "../format.js";
import { facts, note } from "./layout.js";

const EXCERPT_LENGTH = 240;

export const nameOf = ({ id, title }) => shortened(title?.trim() || id, 200);

/** `extra` gives more facts about a document. */
export function documentList(documents, extra = () => [], current = null) {
  if (!documents.length) return note("No documents.");
  const item = (each) =>
    h(
      "li",
      {},
      h("a", { href: href("document", each.id), "aria-current": each.id === current && "true" }, nameOf(each)),
      each.excerpt &&
        each.excerpt !== each.title &&
        h("p", { class: "excerpt" }, shortened(each.excerpt, EXCERPT_LENGTH)),
      facts(moment(each.time), each.source, ...extra(each)),
    );
  return h("ol", { class: "documents" }, documents.map(item));
}

/** A panel's content for the reply of /v1/similar. */
export const similarDocuments = ({ similar }) => ({
  body: similar.length
    ? documentList(similar, ({ score, words }) => [`${Math.round(100 * score)}% alike`, words.slice(0, 5).join(", ")])
    : note("No other document is like it."),
  rows: similar,
});
