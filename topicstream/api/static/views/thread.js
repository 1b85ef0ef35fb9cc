// A thread: its posts in order, and the topics of the whole.

import { param } from "../address.js";
import { getOne } from "../api.js";
import { explainedTags } from "../components/bars.js";
import { pager } from "../components/controls.js";
import { documentList } from "../components/documents.js";
import { columns, facts, heading } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { counted } from "../format.js";

export async function threadView(id) {
  const ask = () => getOne("threads", id, { cursor: param("cursor"), limit: 50 });
  const thread = await ask();
  const answers = [thread];
  async function loadPosts() {
    const { posts, next } = answers.pop() ?? (await ask());
    return {
      body: [documentList(posts, ({ topics }) => [topics[0]?.label]), pager(next, () => list.reload())],
      rows: posts.map(({ topics, ...post }) => ({ ...post, topics: topics.map(({ label }) => label) })),
    };
  }
  const list = panel("Posts", loadPosts);
  return [
    heading(`Thread ${id}`, facts(counted(thread.documents, "document"))),
    columns(
      panel("Tags", () => explainedTags(thread.topics), { live: false }),
      list,
      "narrow-first",
    ),
  ];
}
