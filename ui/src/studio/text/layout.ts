import { parse, type Node } from "./syntax";

const width = 100;

const raw = (source: string, { from, to }: Node) => source.slice(from, to);
const label = (source: string, { key }: Node) => (key ? `${raw(source, key)}: ` : "");
const brackets = ({ kind }: Node) => (kind === "object" ? "{}" : kind === "array" ? "[]" : "");

/** A value on one line. Equal values give equal lines, whatever their spacing. */
export function oneLine(source: string, node: Node): string {
  const [open, close] = brackets(node);
  return open ? open + node.children.map((next) => label(source, next) + oneLine(source, next)).join(", ") + close : raw(source, node);
}

/** A value with a line for each member, unless it fits on one. Numbers and strings stay as they were written. */
export function spread(source: string, node: Node, indent = ""): string {
  const [open, close] = brackets(node);
  const line = oneLine(source, node);
  if (!open || indent.length + label(source, node).length + line.length <= width) return line;
  const inner = `${indent}  `;
  return `${open}\n${node.children.map((next) => inner + label(source, next) + spread(source, next, inner)).join(",\n")}\n${indent}${close}`;
}

/** Text that is not JSON stays as it is. */
export function layOut(source: string) {
  const { root, whole } = parse(source);
  return whole ? `${spread(source, root)}\n` : source;
}

/** A text as the editor holds it: with line feeds only, and laid out if a program wrote it on one line. */
export function editable(source: string) {
  const text = source.replace(/\r\n?/g, "\n");
  return text.trim().includes("\n") ? text : layOut(text);
}

const indentAt = (source: string, position: number) => /^[ \t]*/.exec(source.slice(source.lastIndexOf("\n", position) + 1))![0];

/** Adds to the end of an object or a list, and leaves the rest of the text alone. `write` gets the new line's indentation. */
export function append(source: string, to: Node, write: (indent: string) => string) {
  const [outer, last] = [indentAt(source, to.from), to.children.at(-1)];
  if (!last) return `${source.slice(0, to.from + 1)}\n${outer}  ${write(`${outer}  `)}\n${outer}${source.slice(to.to - 1)}`;
  const start = (last.key ?? last).from;
  const indent = source.slice(to.from, start).includes("\n") ? indentAt(source, start) : `${outer}  `;
  return `${source.slice(0, last.to)},\n${indent}${write(indent)}${source.slice(last.to)}`;
}
