// Rows as a CSV file that a spreadsheet opens as they are.

import { h } from "./dom.js";

const FORMULA = /^(\s*[-=+@－＝＋＠]|[\t\r\n])/;

function cell(value) {
  if (value == null) return "";
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  const text = Array.isArray(value) ? value.join("; ") : value;
  return `"${text.replace(FORMULA, "'$1").replaceAll('"', '""')}"`;
}

export function download(name, rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  // Without the byte order mark, Excel does not read UTF-8.
  const file = new Blob(["\ufeff", ...lines.map((line) => `${line.map(cell).join(",")}\r\n`)], { type: "text/csv" });
  const url = URL.createObjectURL(file);
  h("a", { href: url, download: `${name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
