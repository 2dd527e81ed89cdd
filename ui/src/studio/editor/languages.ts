import { autocompletion, closeBrackets, closeBracketsKeymap, type CompletionContext } from "@codemirror/autocomplete";
import { json } from "@codemirror/lang-json";
import { bracketMatching, foldGutter, foldKeymap, indentOnInput, StreamLanguage } from "@codemirror/language";
import { Prec, type EditorState, type Range } from "@codemirror/state";
import { Decoration, EditorView, keymap } from "@codemirror/view";
import type { EventType } from "../../api/types";
import { parse, type Node } from "../text/syntax";
import { completeRules } from "./complete";
import { hoverHelp, language, type Language } from "./help";
import { isExpression } from "./scope";

const mark = (name: string) => Decoration.mark({ class: name });
const parts = /('[^']*')|(\b(?:and|or|xor|not|if|then|elseif|else|endif|true|false|null)\b)|(\b\d+(?:\.\d+)?\b)|(\b\w+(?=\())/gi;
const partMarks = ["tok-string", "tok-keyword", "tok-number", "tok-function"].map(mark);

/** An expression is only a string to JSON, but is where a rule's meaning is. */
function expressionColours(view: EditorView) {
  const source = view.state.doc.toString();
  const ranges: Range<Decoration>[] = [];
  function visit(node: Node) {
    if (node.to < view.viewport.from || node.from > view.viewport.to) return;
    node.children.forEach(visit);
    if (node.text === "" || !isExpression(node)) return;
    ranges.push(mark("tok-expression").range(node.from, node.to));
    for (const match of source.slice(node.from, node.to).matchAll(parts)) {
      const from = node.from + match.index;
      ranges.push(partMarks[match.slice(1).findIndex(Boolean)]!.range(from, from + match[0].length));
    }
  }
  visit(parse(source).root);
  return Decoration.set(ranges, true);
}

export const rulesLanguage = (known: Language | undefined) => [
  json(),
  known ? language.of(known) : [],
  Prec.highest(EditorView.decorations.of(expressionColours)),
  autocompletion({ override: [completeRules], icons: false }),
  hoverHelp,
  closeBrackets(),
  bracketMatching(),
  indentOnInput(),
  foldGutter({ markerDOM: (open) => Object.assign(document.createElement("i"), { className: open ? "studio-fold" : "studio-fold shut" }) }),
  Prec.high(keymap.of([...closeBracketsKeymap, ...foldKeymap])),
];

const keywords = "case expect forbid nothing wait until repeat every default ignore start table late send rules".split(" ");

const testsSyntax = StreamLanguage.define({
  languageData: { commentTokens: { line: "#" } },
  token(stream) {
    if (stream.eatSpace()) return null;
    if (stream.match(/^#.*/)) return "comment";
    if (/^\s*case\s+$/.test(stream.string.slice(0, stream.pos)) && stream.match(/^.+?(?=\s#|$)/)) return "heading";
    if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return "string";
    if (stream.match(/^[^\s=~"]+(?=[=~])/)) return "propertyName";
    if (stream.match(/^[+-]?\d[^\s,\]]*/)) return "number";
    if (!stream.match(/^[^\s=~"[\],]+/)) stream.next();
    return keywords.includes(stream.current()) ? "keyword" : null;
  },
});

export function testsLanguage(types: EventType[]) {
  function complete(context: CompletionContext) {
    const word = context.matchBefore(/(?<=^|\s)[\p{L}_][\p{L}\d_]*/u);
    const before = wordsBefore(context.state, word?.from ?? context.pos);
    if ((!word && !context.explicit) || before[0] === "case" || before.some((earlier) => earlier.startsWith("#"))) return null;
    const type = types.find(({ name }) => before.includes(name));
    const options = type
      ? type.attributes.map(({ name, type }) => ({ label: name, detail: type, apply: `${name}=` }))
      : [...types.map(({ name }) => ({ label: name, detail: "event type" })), ...keywords.map((label) => ({ label }))];
    return { from: word?.from ?? context.pos, options };
  }
  return [testsSyntax, autocompletion({ override: [complete], icons: false })];
}

const wordsBefore = (state: EditorState, position: number) => state.sliceDoc(state.doc.lineAt(position).from, position).trim().split(/\s+/);
