// One entity: how often it is mentioned, in which topics, and its alerts.

import { href } from "../address.js";
import { get, getOne } from "../api.js";
import { alertList } from "../components/alerts.js";
import { topicBars } from "../components/bars.js";
import { columns, facts, heading, note } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { periodPicker } from "../components/period.js";
import { trendPanel } from "../components/trends.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { topicsById } from "../known.js";

export async function entityView(asked) {
  const { id, name, parent, aliases, count } = await getOne("entities", asked);
  const period = periodPicker();
  const about = facts(
    `Mentioned in ${counted(count, "document")}`,
    aliases.length && `also as ${aliases.join(", ")}`,
    parent && ["part of ", h("a", { href: href("entity", parent) }, parent)],
  );
  async function loadTopics() {
    const { topics } = await getOne("entities", id, period.range());
    return {
      body: topics.length ? topicBars(topics.slice(0, 15), "share") : note("No document mentions it in this period."),
      rows: topics,
    };
  }
  async function loadAlerts() {
    const { alerts } = await get("alerts", { entity: id, order: "newest", limit: 10 });
    return alerts.length ? { body: alertList(alerts, await topicsById()), rows: alerts } : null;
  }
  return [
    heading(name, about, period),
    trendPanel("Mentions over time", [{ name, entity: id }], period, 260),
    columns(period.governs(panel("Topics that mention it", loadTopics)), panel("Alerts", loadAlerts)),
  ];
}
