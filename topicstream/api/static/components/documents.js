// Lists of documents.

import { href } from "../address.js";
import { getOne } from "../api.js";
import { fill, h } from "../dom.js";
import { moment, shortened } from "../format.js";
import { facts, note } from "./layout.js";
import { panel } from "./panel.js";

const EXCERPT_LENGTH = 240;
const INDEX_RETRY_MS = 3000;

export const nameOf = ({ id, title }) => shortened(title?.trim() || id, 200);

/** `extra` gives more facts about a document. */
export function documentList(documents, extra = () => [], current = null) {
  if (!documents.length) return note("No documents.");
  const item = (each) =>
    h(
      "li",
      {},
      h("a", { href: href("document", each.id), "aria-current": each.id === current && "true" }, nameOf(each)),
      excerptOf(each),
      facts(moment(each.time), each.source, ...extra(each)),
    );
  return h("ol", { class: "documents" }, documents.map(item));
}

/** An id says nothing of a document with no title, so its text is fetched where the list came without. */
function excerptOf({ id, title, excerpt }) {
  const element = h("p", { class: "excerpt" });
  const show = (text) => fill(element, text && text !== title ? shortened(text, EXCERPT_LENGTH) : null);
  if (!title && excerpt === undefined)
    getOne("documents", id).then(
      ({ text }) => show(text),
      () => {},
    );
  return show(excerpt);
}

/** `ask` gives a reply of /v1/similar, or null. It is asked again while the service's index catches up. */
export function similarPanel(ask, controls) {
  async function load() {
    const reply = await ask();
    if (!reply) return null;
    const { similar, complete } = reply;
    if (!complete) setTimeout(() => element.isConnected && element.refresh(), INDEX_RETRY_MS);
    const likeness = ({ score, words }) => [`${Math.round(100 * score)}% alike`, words.slice(0, 5).join(", ")];
    const remark = complete ? !similar.length && "No other document is like it." : "The search is still catching up.";
    return {
      body: [similar.length > 0 && documentList(similar, likeness), remark && note(remark)],
      rows: similar.map(({ id, title, time, score, words }) => ({ id, title, time, score, words, complete })),
    };
  }
  const element = panel("Similar documents", load, { controls, live: false });
  return element;
}
