export interface TooltipRow {
  name: string;
  value: string;
  color?: string;
}

/** For a tooltip's formatter. A string there would be read as HTML. */
export function tooltip(title: string, rows: TooltipRow[]) {
  const add = (parent: Element, tag: string, className: string, textContent = "") =>
    parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
  const box = Object.assign(document.createElement("div"), { className: "chart-tooltip" });
  add(box, "div", "faint number", title);
  for (const { name, value, color } of rows) {
    const row = add(box, "div", "row");
    if (color) add(row, "i", "swatch").style.background = color;
    add(row, "span", "grow clip", name);
    add(row, "strong", "number", value);
  }
  return box;
}
