// Alerts sent to a webhook or a Kafka topic: making a subscription, trying it on past alerts, and its deliveries.

import { param, remember } from "../address.js";
import { allowed, get, send } from "../api.js";
import { alertList, KINDS } from "../components/alerts.js";
import { ask, field, form, select, topicOptions } from "../components/controls.js";
import { columns, facts, heading, note, table } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { fill, h } from "../dom.js";
import { unlessLeft, whileShown } from "../events.js";
import { counted, moment } from "../format.js";
import { topicsById } from "../known.js";

export async function subscriptionsView() {
  const topics = await unlessLeft(topicsById());
  const admin = allowed("admin");
  const created = h("div", { role: "status" });
  let filter = {};

  async function submit(values) {
    filter = filterOf(values);
    const previewing = preview.reload();
    if (values.get("action") !== "create") return previewing;
    const [kind, target] = [values.get("target"), values.get("address").trim()];
    const where = kind === "kafka" ? { kafka_topic: target || null } : { url: target || null, format: kind };
    const { id, secret } = await send("POST", "subscriptions", { ...filter, ...where, history: values.has("history") });
    fill(
      created,
      h(
        "p",
        { class: "success" },
        "Subscribed.",
        secret && [" Copy the secret that signs its messages, since it is shown only now: ", h("code", {}, secret)],
      ),
    );
    await showDeliveries(id);
  }

  function showDeliveries(id) {
    remember({ subscription: id });
    return Promise.all([list.reload(), deliveries.reload()]);
  }

  async function loadPreview() {
    const { alerts, next } = await send("POST", "subscriptions/preview", filter);
    const summary = note(`${next ? "Over " : ""}${counted(alerts.length, "alert")} so far would have been sent.`);
    return { body: [summary, alertList(alerts.slice(0, 10), topics)], rows: alerts };
  }

  async function loadList() {
    const { subscriptions } = await get("subscriptions");
    const remove = (id) =>
      ask("Delete this subscription?", "Delete it", () =>
        send("DELETE", `subscriptions/${id}`).then(() => showDeliveries(null)),
      );
    const buttons = (id) =>
      h(
        "div",
        { class: "row" },
        h("button", { onclick: () => showDeliveries(id) }, "Deliveries"),
        h("button", { onclick: () => remove(id) }, "Delete"),
      );
    const rows = subscriptions.map((each) => [each.url ?? each.kafka_topic, described(each, topics), buttons(each.id)]);
    return { body: rows.length ? table(["To", "Alerts", "Actions"], rows) : note("None yet."), rows: subscriptions };
  }

  async function loadDeliveries() {
    if (!param("subscription")) return null;
    const { deliveries: rows } = await get(`subscriptions/${encodeURIComponent(param("subscription"))}/deliveries`);
    const cells = rows.slice(0, 20).map(({ time, alert, outcome, detail }) => [moment(time), alert, outcome, detail]);
    return {
      body: rows.length ? table(["Time", "Alert", "Outcome", "Detail"], cells) : note("Nothing has been sent yet."),
      rows,
    };
  }

  const preview = panel("Test on past alerts", loadPreview);
  const list = admin && panel("Subscriptions", loadList);
  const deliveries = admin && panel("Deliveries", loadDeliveries);
  whileShown("status", () => admin && param("subscription") && deliveries.refresh());
  const editor = h(
    "section",
    { class: "panel" },
    h("header", {}, h("h2", {}, "New subscription")),
    form(submit, fields(topics, admin)),
    created,
  );
  return [
    heading("Subscriptions", facts("Send alerts to a webhook, Slack or a Kafka topic")),
    columns(editor, [list, deliveries, preview], "narrow-first"),
  ];
}

const tick = (name, value, text) => h("label", { class: "tick" }, h("input", { type: "checkbox", name, value }), text);

const fields = (topics, admin) => [
  h(
    "fieldset",
    {},
    h("legend", {}, "Kinds (none means all)"),
    Object.entries(KINDS).map(([kind, name]) => tick("kind", kind, name)),
  ),
  field("Topic", select({ name: "topic" }, [["", "Any"], ...topicOptions([...topics.values()])])),
  field("Entities", h("input", { name: "entity", placeholder: "Any; or names, with commas between" })),
  field("Sources", h("input", { name: "source", placeholder: "Any; or names, with commas between" })),
  field("Least strength", h("input", { name: "strength", type: "number", min: 0, step: "any", value: 0 })),
  admin && [
    field(
      "Send to",
      select(
        { name: "target" },
        Object.entries({ json: "A webhook, as JSON", slack: "Slack", kafka: "A Kafka topic" }),
      ),
    ),
    field("URL, or Kafka topic", h("input", { name: "address", autocomplete: "off", spellcheck: "false" })),
    tick("history", "yes", "Send past alerts too, which tests the delivery"),
  ],
  h(
    "div",
    { class: "row" },
    h("button", { name: "action", value: "test" }, "Test on past alerts"),
    admin && h("button", { class: "primary", name: "action", value: "create" }, "Subscribe"),
  ),
  !admin && note("Subscribing needs the administrator's token, on a service that is not read-only."),
];

function filterOf(values) {
  const listed = (name) =>
    values
      .get(name)
      .split(",")
      .map((each) => each.trim())
      .filter(Boolean);
  const [topic, min_strength] = [listed("topic").map(Number), Number(values.get("strength"))];
  return { kind: values.getAll("kind"), topic, entity: listed("entity"), source: listed("source"), min_strength };
}

function described({ kind, topic, entity, source, min_strength: strength }, topics) {
  const labels = topic.map((id) => topics.get(id)?.label ?? `topic ${id}`);
  const parts = [
    ...kind.map((each) => KINDS[each]),
    ...labels,
    ...entity,
    ...source,
    strength && `strength ${strength} or more`,
  ];
  return parts.filter(Boolean).join("; ") || "All";
}
