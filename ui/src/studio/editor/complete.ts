import {
  pickedCompletion,
  startCompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { holds, nodeAt, parse, type Node } from "../text/syntax";
import { fieldCard, functionCard, language, nameCard, namesBefore, type Language } from "./help";
import { describe, fieldsOf, schemasOf } from "./schema";
import { isExpression, namedMembersOf, referencesOf, scopeOf, tablesOf, type Name } from "./scope";

/** Writes `before` and `after` with the cursor between, over the typed word or else over a whole token. */
function writing(before: string, after = "", { token, goOn }: { token?: Node; goOn?: boolean } = {}): Completion["apply"] {
  return (view, completion, typedFrom, typedTo) => {
    const from = token?.from ?? typedFrom;
    const to = token?.to ?? typedTo;
    view.dispatch({
      changes: { from, to, insert: before + after },
      selection: { anchor: from + before.length },
      annotations: pickedCompletion.of(completion),
      userEvent: "input.complete",
    });
    if (goOn) startCompletion(view);
  };
}

const option = (name: Name): Completion => ({ label: name.label, detail: name.detail, info: name.help ? () => nameCard(name) : undefined });

const startOf = (token: Node | undefined, position: number) => (token ? token.from + Number(token.kind === "string") : position);

const blanks: Record<string, [string, string]> = {
  list: ["[", "]"],
  object: ["{", "}"],
  integer: ["", ""],
  number: ["", ""],
  boolean: ["", ""],
};

/** `member` is the one whose name is being typed, if any. */
function members(source: string, object: Node, member: Node | undefined, position: number, { schema }: Language): CompletionResult {
  const token = member?.key;
  const rest = source.slice(token?.to ?? position);
  const taken = new Set(object.children.filter((other) => other !== member).map(({ key }) => key?.text));
  function apply(name: string, type = "text") {
    if (/^\s*:/.test(rest)) return writing(JSON.stringify(name), "", { token });
    const [open, close] = blanks[type] ?? ['"', '"'];
    return writing(`${JSON.stringify(name)}: ${open}`, close + (/^\s*"/.test(rest) ? "," : ""), { token, goOn: !/list|object/.test(type) });
  }
  const fields = fieldsOf(schemasOf(schema, object)).filter(({ description }) => description);
  const options: Completion[] = [
    ...fields.map((field) => ({
      label: field.name,
      detail: field.required ? `${field.type}, required` : field.type,
      boost: Number(field.required),
      info: () => fieldCard(field.name, field),
      apply: apply(field.name, field.type),
    })),
    ...namedMembersOf(object).map((name) => ({ ...option(name), apply: apply(name.label) })),
  ];
  return { from: startOf(token, position), options: options.filter(({ label }) => !taken.has(label)) };
}

function values(node: Node, position: number, { schema }: Language): CompletionResult {
  const token = node.kind === "missing" ? undefined : node;
  const { type, choices, fallback } = describe(schemasOf(schema, node));
  const names = [...choices.map((label) => ({ label, detail: label === fallback ? "default" : "" })), ...referencesOf(node)];
  return {
    from: startOf(token, position),
    options: names.map((name) => ({
      ...option(name),
      apply: writing(type === "boolean" ? name.label : JSON.stringify(name.label), "", { token }),
    })),
  };
}

function expression(source: string, node: Node, position: number, { functions }: Language, explicit: boolean): CompletionResult | null {
  const typed = source.slice(node.from + 1, position);
  if (typed.split("'").length % 2 === 0) {
    const [, column] = /\bLookup\(\s*'([^']*)'.*,\s*'[^']*$/i.exec(typed) ?? [];
    const isTable = /\b(Lookup|InTable)\(\s*'[^']*$/i.test(typed);
    const names = isTable ? tablesOf(node) : (tablesOf(node).find(({ label }) => label === column)?.members ?? []);
    return { from: node.from + 2 + typed.lastIndexOf("'"), options: names.map(option) };
  }
  const [, owner, word = ""] = namesBefore(typed);
  const [from, scope] = [position - word.length, scopeOf(node)];
  if (owner) return { from, options: scope.find(({ label }) => label === owner)?.members?.map(option) ?? [] };
  if (/^\d/.test(word) || (word === "" && !explicit)) return null;
  return {
    from,
    options: [
      ...scope.map((name) => ({ ...option(name), boost: 10, apply: name.members && writing(`${name.label}.`, "", { goOn: true }) })),
      ...functions.map((entry) => ({
        label: entry.name,
        detail: entry.signature.slice(entry.name.length),
        info: () => functionCard(entry),
        apply: source[position] === "(" ? undefined : writing(`${entry.name}(`, ")"),
      })),
      ...["and", "or", "not", "true", "false", "null"].map((label) => ({ label, boost: 5 })),
    ],
  };
}

/** It is asked afresh at each keystroke, so the places in its answer are never stale. */
export function completeRules({ state, pos, explicit }: CompletionContext): CompletionResult | null {
  const [source, known] = [state.doc.toString(), state.facet(language)];
  const node = nodeAt(parse(source).root, pos);
  if (node.key && holds(node.key, pos)) return members(source, node.parent!, node, pos, known);
  if (isExpression(node)) return expression(source, node, pos, known, explicit);
  if (node.kind === "string" || node.kind === "bare") return values(node, pos, known);
  if (!explicit || node.kind === "array") return null;
  return node.kind === "object" ? members(source, node, undefined, pos, known) : values(node, pos, known);
}
