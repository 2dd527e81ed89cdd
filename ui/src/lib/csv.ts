import { isNumber, writeJson, type Json } from "./json";

function cell(value: Json | undefined) {
  if (value == null) return "";
  if (isNumber(value) || typeof value === "boolean") return String(value);
  const text = typeof value === "string" ? value : writeJson(value);
  // A spreadsheet runs what starts like a formula, even in quotes. The apostrophe makes it text.
  const inert = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function download(fileName: string, text: string, type = "application/json") {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** The first row names the columns. The caller masks. The byte order mark tells Excel that this is UTF-8. */
export const downloadCsv = (fileName: string, rows: (Json | undefined)[][]) =>
  download(fileName, `\uFEFF${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`, "text/csv;charset=utf-8");
