// The topics of a pasted text, and the documents like it. Nothing is kept.

import { param, remember } from "../address.js";
import { send } from "../api.js";
import { explainedTags } from "../components/bars.js";
import { form } from "../components/controls.js";
import { similarPanel } from "../components/documents.js";
import { columns, facts, heading, note } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { h } from "../dom.js";
import { percent } from "../format.js";

const LINKED_LENGTH = 2000; // a longer text is left out of the URL

export function tagView() {
  let text = param("text") ?? "";

  async function loadTags() {
    if (!text.trim()) return { body: note("Paste a text to see its topics, and the words behind each.") };
    const [{ topics, coverage, reason, spam }] = (await send("POST", "tag", { texts: [text], explain: true })).results;
    const { body, rows } = explainedTags(topics);
    const known = `The model knows ${percent(coverage)} of its words.${spam ? ` It is ${percent(spam)} spam.` : ""}`;
    return { body: [body, note(reason ?? known)], rows };
  }

  const askForSimilar = () => text.trim() && send("POST", "similar", { text });
  const panels = [panel("Tags", loadTags, { live: false }), similarPanel(askForSimilar)];

  function submit(values) {
    text = values.get("text");
    remember({ text: text.length <= LINKED_LENGTH ? text : null });
    return Promise.all(panels.map((each) => each.reload()));
  }

  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && editor.requestSubmit();
  const editor = form(
    submit,
    h(
      "textarea",
      {
        name: "text",
        rows: 14,
        required: true,
        "data-focus": true,
        "aria-label": "Text",
        placeholder: "A post, a page or a chapter",
        onkeydown,
      },
      text,
    ),
    h("div", { class: "row" }, h("button", { class: "primary" }, "Tag it"), note("or Ctrl+Enter")),
  );
  return [
    heading("Tag a text", facts("The text is neither stored nor learned")),
    columns(h("section", { class: "panel" }, editor), panels),
  ];
}
