// One document: its tags and the words behind them, its thread or its passages, and those like it.

import { href } from "../address.js";
import { get, getOne } from "../api.js";
import { explainedTags, wordsOf } from "../components/bars.js";
import { toggle } from "../components/controls.js";
import { documentList, nameOf, similarPanel } from "../components/documents.js";
import { columns, facts, heading, note, table } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { passageStrips } from "../components/passages.js";
import { h } from "../dom.js";
import { counted, moment, percent } from "../format.js";

const [SEARCHED_POSTS, SHOWN_POSTS] = [200, 5];
const ONCE = { live: false };

export async function documentView(id) {
  const shown = await getOne("documents", id);
  const { time, title, text, source, thread, url, mentions, passages, language, coverage, spam } = shown;
  const explained = getOne("explanations", id).then(({ topics }) => topics);
  const by = toggle("by", { words: "By words", topics: "By topics" }, () => similar.reload());
  const similar = similarPanel(() => get("similar", { document: id, limit: 10, by: by.value() }), by);
  const about = facts(
    moment(time),
    source,
    language,
    passages && counted(passages.length, "passage"),
    title && id,
    spam > 0 && h("span", { class: "chip" }, `${percent(spam)} spam`),
    /^https?:\/\//i.test(url) && h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "Original ↗"),
  );
  const known = note(
    shown.topics.length
      ? `The model knows ${percent(coverage)} of its words.`
      : "It has no tags, since the model knew none of its words.",
  );
  async function loadTags() {
    const { body, rows } = explainedTags(await explained);
    return { body: [body, known], rows };
  }
  const loadText = async () => ({
    body: h("p", { class: "text" }, marked(text, await explained.catch(() => []))),
    rows: [{ id, time, title, text }],
  });
  const entities = () => ({
    body: h(
      "div",
      { class: "row" },
      mentions.map((entity) => h("a", { class: "chip", href: href("entity", entity) }, entity)),
    ),
    rows: mentions.map((entity) => ({ entity })),
  });
  return [
    heading(nameOf(shown), about),
    columns(
      [
        text ? panel("Text", loadText, ONCE) : null,
        panel("Tags", loadTags, ONCE),
        passages?.length > 1 && panel("Passages", () => passageStrips(shown), ONCE),
        mentions.length > 0 && panel("Entities", entities, ONCE),
        thread ? panel("Thread", () => loadThread(thread, id)) : null,
        panel("Metadata", () => metadataTable(shown.metadata), ONCE),
      ],
      similar,
      "narrow-second",
    ),
  ];
}

/** The text, with the words behind its tags marked. */
function marked(text, topics) {
  const words = topics.flatMap(wordsOf).sort((a, b) => b.length - a.length);
  if (!words.length) return text;
  const any = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|");
  const parts = text.slice(0, 100_000).split(new RegExp(`(?<![\\p{L}\\p{N}])(${any})(?![\\p{L}\\p{N}])`, "iu"));
  return [parts.map((part, at) => (at % 2 ? h("mark", {}, part) : part)), text.slice(100_000)];
}

/** The posts around this one; or the first ones, if it lies deep in a long thread. */
async function loadThread(thread, id) {
  const { posts: first, documents } = await getOne("threads", thread, { limit: SEARCHED_POSTS });
  const start = Math.max(0, first.findIndex((post) => post.id === id) - (SHOWN_POSTS >> 1));
  const posts = first.slice(start, start + SHOWN_POSTS);
  const whole = h(
    "a",
    { class: "button more", href: href("thread", thread) },
    `The whole thread: ${counted(documents, "document")}`,
  );
  return documents > 1
    ? { body: [documentList(posts, () => [], id), whole], rows: posts.map(({ topics, ...post }) => post) }
    : null;
}

function metadataTable(metadata) {
  const asText = (value) =>
    typeof value === "string" ? value : Array.isArray(value) ? value.map(asText).join("; ") : JSON.stringify(value);
  const rows = Object.entries(metadata).map(([field, value]) => ({ field, value: asText(value) }));
  return rows.length ? { body: table(["Field", "Value"], rows.map(Object.values)), rows } : null;
}
