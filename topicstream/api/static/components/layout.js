// The pieces that views are laid out with.

import { h } from "../dom.js";

const joined = (facts) => facts.filter(Boolean).map((fact) => h("span", {}, fact));

/** Short facts on one line. Those that are missing are left out. */
export const facts = (...items) => h("p", { class: "facts" }, joined(items));

export const heading = (title, about, ...actions) =>
  h("div", { class: "heading" }, h("div", {}, h("h1", {}, title), about), h("div", { class: "row" }, actions));

/** Two stacks of panels, so that a short or absent panel leaves no hole. */
export const columns = (first, second, shape = "") =>
  h("div", { class: `columns ${shape}` }, h("div", { class: "stack" }, first), h("div", { class: "stack" }, second));

export const message = (title, ...content) => h("div", { class: "message" }, h("h1", {}, title), content);

export const note = (...content) => h("p", { class: "note" }, content);

export const problem = (error) => h("p", { class: "problem", role: "alert" }, error.message);

export const tiles = (items) =>
  h(
    "dl",
    { class: "tiles" },
    items.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

export function table(headings, rows) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  const body = h(
    "tbody",
    {},
    rows.map((cells) =>
      h(
        "tr",
        {},
        cells.map((cell) => h("td", {}, cell)),
      ),
    ),
  );
  return h("div", { class: "table", tabindex: 0 }, h("table", {}, head, body));
}

export const swatch = (number) => h("span", { class: `swatch series-${number}` });
