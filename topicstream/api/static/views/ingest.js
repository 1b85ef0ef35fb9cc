// Adding files, and how the service is getting on: its rate, lag, warm-up and rejected records.

import { param } from "../address.js";
import { allowed, get, json } from "../api.js";
import { pager } from "../components/controls.js";
import { columns, facts, heading, note, problem, table, tiles } from "../components/layout.js";
import { panel } from "../components/panel.js";
import { timeChart } from "../components/time-chart.js";
import { fill, h } from "../dom.js";
import { viewSignal, whileShown } from "../events.js";
import { amount, counted, percent, shortened, whole } from "../format.js";
import { service } from "../live.js";

const MAX_FILE_MIB = 64; // the service would refuse more, but a browser shows no answer that comes mid-upload

export function ingestView() {
  const status = panel("Status", async () => statusTiles(service.status ?? (await get("status"))), { live: false });
  const rate = panel("Documents a second", rateChart, { live: false });
  const rejected = panel("Rejected records", () => loadRejected(() => rejected.reload()));
  whileShown("status", () => [status, rate].forEach((each) => each.refresh()));
  return [
    heading("Ingest", facts("Every record that was read is in one of these counts")),
    status,
    columns(dropZone(), rate, "level"),
    rejected,
  ];
}

function statusTiles(status) {
  const rate = service.rates.at(-1)?.value;
  const body = [
    tiles([
      [
        "State",
        service.error ? "Disconnected" : status.retagging ? "Retagging" : status.idle ? "Up to date" : "Working",
      ],
      ["Documents a second", rate === undefined ? "…" : amount(rate)],
      ["Lag, in records", status.lag === null ? "Unknown" : whole(status.lag)],
      ["Model", status.warming_up ? "Warming up" : "Ready"],
      ["Model version", whole(status.model_version)],
      ["Alerts", status.alerts_warm_up < 1 ? `${percent(status.alerts_warm_up)} warm` : "Watching"],
    ]),
    tiles(
      ["Documents", "Duplicates", "Replaced", "Deleted", "Filtered", "Rejected"].map((name) => [
        name,
        whole(status[name.toLowerCase()]),
      ]),
    ),
  ];
  return { body, rows: [{ ...status, documents_per_second: rate, connected: !service.error }] };
}

function rateChart() {
  const { rates } = service;
  if (!rates.length) return { body: note("Measuring…") };
  return {
    body: timeChart([{ name: "documents a second", points: rates }], { interval: "1s", height: 160 }),
    rows: rates.map(({ start, value }) => ({ time: new Date(start).toISOString(), documents_per_second: value })),
  };
}

async function loadRejected(reload) {
  const { rejected, next } = await get("rejected", { cursor: param("cursor"), limit: 50 });
  if (!rejected.length) return { body: note("No record has been rejected.") };
  const cells = ({ origin, line, reason, record }) => [
    [origin, line].filter((part) => part !== null).join(":"),
    reason,
    h("code", { title: record }, shortened(record ?? "", 160)),
  ];
  return { body: [table(["Place", "Reason", "Record"], rejected.map(cells)), pager(next, reload)], rows: rejected };
}

function dropZone() {
  const title = h("header", {}, h("h2", {}, "Add files"));
  if (!allowed("write")) {
    return h(
      "section",
      { class: "panel" },
      title,
      note("You may only read here. Adding files needs a token that may write, on a service that is not read-only."),
    );
  }
  const receipts = h("ul", { class: "receipts", "aria-live": "polite" });
  async function upload(files) {
    const queue = files.map((file) => [file, h("span", {}, "waiting")]);
    receipts.prepend(...queue.map(([file, outcome]) => h("li", {}, h("strong", {}, file.name), ": ", outcome)));
    for (const [file, outcome] of queue) {
      fill(outcome, "sending…");
      fill(outcome, await sent(file).catch(problem));
    }
  }
  function onchange({ target }) {
    upload([...target.files]);
    target.value = "";
  }
  const zone = h(
    "label",
    { class: "drop" },
    h("input", { type: "file", multiple: true, onchange }),
    h("strong", {}, "Drop files here, or choose them"),
    h(
      "span",
      { class: "note" },
      `CSV, JSON Lines, Excel, Parquet, text, mbox, forum exports, volumes or zips, of up to ${MAX_FILE_MIB} MiB each`,
    ),
  );
  // Anywhere in the window: a near miss would otherwise open the file in the page's place.
  for (const name of ["dragover", "dragleave", "drop"]) {
    const listener = (event) => {
      event.preventDefault();
      zone.classList.toggle("over", name === "dragover");
      if (name === "drop") upload([...event.dataTransfer.files]);
    };
    addEventListener(name, listener, { signal: viewSignal() });
  }
  return h("section", { class: "panel" }, title, zone, receipts);
}

async function sent(file) {
  if (file.size > MAX_FILE_MIB * 2 ** 20)
    throw new Error(`It is over ${MAX_FILE_MIB} MiB. Compress it, or load it with topicstream produce.`);
  const body = await file
    .arrayBuffer()
    .catch(() => Promise.reject(new Error("It cannot be read. If it is a folder, zip it first.")));
  const { accepted, rejected, rejections } = await json("files", { name: file.name }, { method: "POST", body });
  return `${counted(accepted, "document")} accepted${rejections ? `, ${whole(rejections)} rejected. The first: ${rejected[0].reason}` : ""}`;
}
