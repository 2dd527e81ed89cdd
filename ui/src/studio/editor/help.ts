import { Facet } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";
import { holds, nodeAt, parse, type Node } from "../text/syntax";
import { describe, schemasOf, type Schema } from "./schema";
import { isExpression, namedMembersOf, referencesOf, scopeOf, type Name } from "./scope";

export interface FunctionEntry {
  name: string;
  alias?: string;
  signature: string;
  doc: string;
  example: string;
  gives: string;
}

/** What the server says of the rule language. */
export interface Language {
  schema: Schema;
  functions: FunctionEntry[];
}

export const language = Facet.define<Language, Language>({ combine: ([given]) => given ?? { schema: {}, functions: [] } });

/** What stands between backquotes in a paragraph is code. */
function card(title: string, ...paragraphs: (string | false | undefined)[]) {
  const element = (tag: string, textContent = "") => Object.assign(document.createElement(tag), { textContent });
  const box = Object.assign(element("div"), { className: "studio-help" });
  box.append(element("strong", title));
  for (const text of paragraphs) {
    if (text) box.appendChild(element("p")).append(...text.split("`").map((part, i) => (i % 2 ? element("code", part) : part)));
  }
  return box;
}

export const nameCard = ({ label, detail, help }: Name) => card(`${label}: ${detail}`, help);

export const functionCard = ({ signature, doc, example, gives }: FunctionEntry) =>
  card(signature, doc.replaceAll("**", ""), example && `\`${example}\` gives \`${gives}\``);

export const fieldCard = (name: string, { type, description, choices, fallback }: ReturnType<typeof describe>) =>
  card(
    `${name}: ${type}`,
    description,
    type === "duration" && "Such as `90s`, `15m`, `1h30m` or `7d`, or milliseconds.",
    type === "choice" && `One of ${choices.map((choice) => `\`${choice}\``).join(", ")}.`,
    fallback && `The default is \`${fallback}\`.`,
  );

/** The names before a position, as in `payment.amo`. */
export const namesBefore = (line: string) => /(?:([\p{L}_][\p{L}\d_]*)\.)?([\p{L}\d_]*)$/u.exec(line.slice(-200))!;

function inExpression(source: string, node: Node, position: number, functions: FunctionEntry[]) {
  const to = position + /^[\p{L}\d_]*/u.exec(source.slice(position, node.to))![0].length;
  const [, owner, word = ""] = namesBefore(source.slice(node.from, to));
  const scope = scopeOf(node);
  const name = (owner ? scope.find(({ label }) => label === owner)?.members : scope)?.find(({ label }) => label === word);
  const called = functions.find(({ name, alias }) => [name, alias].some((known) => known?.toLowerCase() === word.toLowerCase()));
  const isCall = /^\s*\(/.test(source.slice(to, node.to));
  const dom = called && !owner && (isCall || !name) ? functionCard(called) : name && nameCard(name);
  return { from: to - word.length, to, dom };
}

function helpAt(source: string, position: number, { schema, functions }: Language) {
  const node = nodeAt(parse(source).root, position);
  if (node.key && holds(node.key, position)) {
    const { from, to, text } = node.key;
    const [name, field] = [namedMembersOf(node.parent!).find(({ label }) => label === text), describe(schemasOf(schema, node))];
    return { from, to, dom: name ? nameCard(name) : field.description ? fieldCard(text, field) : undefined };
  }
  if (isExpression(node)) return inExpression(source, node, position, functions);
  const name = referencesOf(node).find(({ label }) => label === node.text);
  return { from: node.from, to: node.to, dom: name && nameCard(name) };
}

export const hoverHelp = hoverTooltip(
  ({ state }, position) => {
    const { from, to, dom } = helpAt(state.doc.toString(), position, state.facet(language));
    return dom ? { pos: from, end: to, above: true, create: () => ({ dom }) } : null;
  },
  { hideOnChange: true },
);
