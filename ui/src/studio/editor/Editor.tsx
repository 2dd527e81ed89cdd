import { acceptCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, RangeSet, type Extension, type Text } from "@codemirror/state";
import * as cm from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useEffectEvent, useImperativeHandle, useRef, useState, type Ref } from "react";
import { styleNonce } from "../../api/session";
import { chunksOf, linesOf } from "../text/merge";
import "./editor.css";

/** Lines and columns count from 1, and columns in characters. Without columns it is about the line. */
export interface Problem {
  severity: "error" | "warning";
  line: number;
  column?: number;
  endColumn?: number;
  message: string;
}

export interface EditorHandle {
  /** Selects a range and scrolls to it. */
  show: (from: number, to?: number, focus?: boolean) => void;
  showProblem: (problem: Omit<Problem, "severity" | "message">) => void;
}

interface EditorProps {
  label: string;
  text: string;
  /** Lines that differ from this text are marked. */
  original?: string;
  language: Extension;
  readOnly: boolean;
  /** They are placed only while the text is the one that they are about. From then on they move with it. */
  problems?: { text: string; list: Problem[] };
  onChange: (text: string) => void;
  onCursor?: (position: number) => void;
  ref: Ref<EditorHandle>;
}

/** The editor counts UTF-16 units, of which an emoji has two. */
function rangeOf(doc: Text, { line, column, endColumn }: Pick<Problem, "line" | "column" | "endColumn">) {
  const { from, to, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
  if (!column || !endColumn) return { from: to - text.trimStart().length, to };
  const offset = (characters: number) => from + [...text].slice(0, characters - 1).join("").length;
  return { from: offset(column), to: offset(endColumn) };
}

/** A line that wraps goes on under its own indentation. */
function hangingIndents({ state, viewport }: cm.EditorView) {
  const lines = [];
  for (let at = viewport.from; at <= viewport.to;) {
    const { from, to, text } = state.doc.lineAt(at);
    const style = `--hang: ${Math.min(/^ */.exec(text)![0].length + 2, 24)}ch`;
    lines.push(cm.Decoration.line({ attributes: { style } }).range(from));
    at = to + 1;
  }
  return cm.Decoration.set(lines);
}

const editedLine = new (class extends cm.GutterMarker {
  override elementClass = "studio-edited";
})();

function editedLines(original: string) {
  const before = linesOf(original);
  return cm.gutterLineClass.compute(["doc"], ({ doc }) => {
    const starts = new Set<number>();
    for (const { fromB, endB } of chunksOf(before, doc)) {
      for (let at = fromB; at <= Math.min(endB, doc.length); at = doc.lineAt(at).to + 1) starts.add(doc.lineAt(at).from);
    }
    return RangeSet.of([...starts].map((at) => editedLine.range(at)));
  });
}

/** The least change between two texts, which leaves the cursor, the folds and the scrolling alone. */
function changeBetween(before: string, after: string) {
  let [from, tail] = [0, 0];
  const shorter = Math.min(before.length, after.length);
  while (from < shorter && before[from] === after[from]) from++;
  while (from + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}

/** Left to itself, Chromium keeps the look of what is typed over in a style attribute, which the policy forbids. */
function typeOver({ inputType, data }: InputEvent, view: cm.EditorView) {
  const { state } = view;
  const { from, to } = state.selection.main;
  if (inputType !== "insertText" || !data || from === to || state.readOnly) return false;
  const plain = () => state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  if (!state.facet(cm.EditorView.inputHandler).some((handle) => handle(view, from, to, data, plain))) view.dispatch(plain());
  return true;
}

const fromOutside = Annotation.define<true>();
const settings = new Compartment();

// Tab is bound only while a completion is offered, so it leaves the editor like any other field.
const basics = [
  cm.EditorView.cspNonce.of(styleNonce),
  cm.EditorView.lineWrapping,
  cm.EditorView.decorations.of(hangingIndents),
  cm.EditorView.domEventHandlers({ beforeinput: typeOver, drop: (event) => event.dataTransfer?.types.includes("Files") }),
  lintGutter(),
  cm.lineNumbers(),
  cm.highlightActiveLine(),
  cm.highlightActiveLineGutter(),
  cm.highlightSpecialChars(),
  history(),
  search({ top: true }),
  syntaxHighlighting(classHighlighter),
  cm.keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
];

export function Editor({ label, text, original, language, readOnly, problems, onChange, onCursor, ref }: EditorProps) {
  const holder = useRef<HTMLDivElement>(null);
  const view = useRef<cm.EditorView>(null);
  const [firstText] = useState(text);

  const hear = useEffectEvent(({ docChanged, selectionSet, state, transactions }: cm.ViewUpdate) => {
    if (transactions.some((transaction) => transaction.annotation(fromOutside))) return;
    if (docChanged) onChange(state.doc.toString());
    if (selectionSet) onCursor?.(state.selection.main.head);
  });

  useEffect(() => {
    const extensions = [basics, settings.of([]), cm.EditorView.updateListener.of((update) => hear(update))];
    const made = (view.current = new cm.EditorView({ parent: holder.current!, doc: firstText, extensions }));
    return () => made.destroy();
  }, [firstText]);

  useEffect(() => {
    const attributes = cm.EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });
    const marks = original === undefined ? [] : editedLines(original);
    view.current!.dispatch({ effects: settings.reconfigure([language, attributes, marks, EditorState.readOnly.of(readOnly)]) });
  }, [label, language, original, readOnly]);

  useEffect(() => {
    const shown = view.current!.state.doc.toString();
    if (shown !== text)
      view.current!.dispatch({ changes: changeBetween(shown, text), annotations: [fromOutside.of(true), isolateHistory.of("full")] });
  }, [text]);

  useEffect(() => {
    const { state } = view.current!;
    if (problems && problems.text !== state.doc.toString()) return;
    const placed = problems?.list.filter(({ line }) => line > 0) ?? [];
    const diagnostics = placed.map(({ severity, message, ...place }) => ({ severity, message, ...rangeOf(state.doc, place) }));
    view.current!.dispatch(setDiagnostics(state, diagnostics));
  }, [problems]);

  useImperativeHandle(ref, () => {
    function show(from: number, to = from, focus = true) {
      if (!view.current || to > view.current.state.doc.length) return;
      const effects = cm.EditorView.scrollIntoView(from, { y: focus ? "start" : "nearest", yMargin: 48 });
      view.current.dispatch({ selection: { anchor: from, head: to }, effects });
      if (focus) view.current.focus();
    }
    return {
      show,
      showProblem(problem) {
        const { from, to } = rangeOf(view.current!.state.doc, problem);
        show(from, to);
      },
    };
  }, []);

  return <div ref={holder} className="studio-code" />;
}
