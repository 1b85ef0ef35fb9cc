// A titled card that loads by itself, keeps up with the stream and offers its rows as CSV.

import { download } from "../csv.js";
import { fill, h } from "../dom.js";
import { whileShown } from "../events.js";
import { problem } from "./layout.js";

/**
 * `load` gives `{body, rows}`, or null where the stream has nothing of the kind, which hides the panel.
 * The element's `reload()` loads it again, and its `refresh()` does so without disturbing the reader.
 */
export function panel(title, load, { controls, live = true } = {}) {
  let rows = [];
  let turn = 0;
  let loading = false;
  let failed = false;
  let outdated = false;
  const body = h("div", { class: "body" });
  const onclick = () => download(title, rows);
  const csv = h(
    "button",
    { class: "quiet csv", hidden: true, "aria-label": `Download ${title} as CSV`, onclick },
    "CSV",
  );
  const element = h(
    "section",
    { class: "panel", "aria-label": title },
    h("header", {}, h("h2", {}, title), controls ? h("div", { class: "row" }, controls) : null, csv),
    body,
  );

  async function reload(quietly) {
    const mine = ++turn;
    [loading, outdated] = [true, false];
    if (!quietly) element.setAttribute("aria-busy", "true");
    const result = await (async () => load())().catch((error) => ({ error }));
    if (mine !== turn || result?.error?.name === "AbortError") return;
    loading = false;
    element.removeAttribute("aria-busy");
    if (result?.error && result.error.status === undefined) console.error(result.error);
    const unchanged = result?.error || (rows.length && JSON.stringify(result?.rows) === JSON.stringify(rows));
    if (!(quietly && unchanged && !failed)) show(result);
    if (outdated) element.refresh();
  }

  function show(result) {
    const focused = [...body.querySelectorAll("a, button, [tabindex]")].indexOf(document.activeElement);
    [rows, failed] = [result?.rows ?? [], Boolean(result?.error)];
    element.hidden = !result;
    csv.hidden = !rows.length;
    fill(body, failed ? problem(result.error) : result?.body);
    body.querySelectorAll("a, button, [tabindex]")[focused]?.focus({ preventScroll: true });
  }

  element.reload = () => reload(false);
  element.refresh = () => (loading ? (outdated = true) : reload(true));
  whileShown("grown", () => (live || failed) && element.refresh());
  reload(false);
  return element;
}
