import type { Chunk } from "@codemirror/merge";
import type { Text } from "@codemirror/state";
import { useMemo, type ReactNode } from "react";
import { plural } from "../lib/numbers";
import { layOut } from "./text/layout";
import { chunksOf, linesOf } from "./text/merge";
import { ancestry, nameOf, nodeAt, parse } from "./text/syntax";

interface Row {
  kind: "heading" | "same" | "removed" | "added";
  content: ReactNode;
}

const context = 2;
const maxRows = 2000;

/** "epas › BusyCard" */
function placeOf(source: string, position: number) {
  const around = ancestry(nodeAt(parse(source).root, position)).slice(2);
  const item = around.findIndex((node) => !node.key);
  return around
    .slice(0, item < 0 ? 1 : item + 1)
    .map((node) => node.key?.text ?? nameOf(node))
    .join(" › ");
}

function sideOf(doc: Text, chunk: Chunk, side: "A" | "B"): Row[] {
  const [start, Mark] = [chunk[`from${side}`], side === "A" ? ("del" as const) : ("ins" as const)];
  const isPaired = chunk.fromA < chunk.toA && chunk.fromB < chunk.toB;
  const rows: Row[] = [];
  for (let at = start; at < chunk[`to${side}`] && at <= doc.length; at = doc.lineAt(at).to + 1) {
    const [line, content] = [doc.lineAt(at), [] as ReactNode[]];
    let done = line.from;
    for (const change of isPaired ? chunk.changes : []) {
      const [from, to] = [Math.max(start + change[`from${side}`], done), Math.min(start + change[`to${side}`], line.to)];
      if (from >= to) continue;
      content.push(doc.sliceString(done, from), <Mark key={from}>{doc.sliceString(from, to)}</Mark>);
      done = to;
    }
    rows.push({ kind: side === "A" ? "removed" : "added", content: [...content, doc.sliceString(done, line.to)] });
  }
  return rows;
}

function rowsOf(before: string, after: string) {
  const [a, b] = [linesOf(before), linesOf(after)];
  const chunks = chunksOf(a, b);
  const lineAt = (position: number) => (position > b.length ? b.lines + 1 : b.lineAt(position).number);
  const rows: Row[] = [];
  let next = 0;
  const same = (until: number) => {
    for (; next < Math.min(until, b.lines + 1); next++) rows.push({ kind: "same", content: b.line(next).text });
  };
  for (const [i, chunk] of chunks.entries()) {
    const first = lineAt(chunk.fromB);
    if (i === 0 || first - context > next) {
      const place = chunk.fromB < chunk.toB ? placeOf(after, b.lineAt(chunk.fromB).to - 2) : placeOf(before, a.lineAt(chunk.fromA).to - 2);
      rows.push({ kind: "heading", content: place || "epn" });
      next = Math.max(1, first - context);
    }
    same(first);
    for (const row of [...sideOf(a, chunk, "A"), ...sideOf(b, chunk, "B")]) rows.push(row);
    next = lineAt(chunk.toB);
    same(Math.min(next + context, lineAt(chunks[i + 1]?.fromB ?? Infinity)));
  }
  return rows;
}

const signs = { heading: "", same: "", removed: "−", added: "+" };

const DiffRow = ({ kind, content }: Row) => (
  <div className={`studio-diff-${kind}`}>
    <span>{signs[kind]}</span>
    <span>{content}</span>
  </div>
);

/** Both texts are laid out afresh, so that spacing makes no difference. */
export function Diff({ label, before, after }: { label: string; before: string; after: string }) {
  const rows = useMemo(() => rowsOf(layOut(before), layOut(after)), [before, after]);
  if (rows.length === 0) return <p className="faint">The texts are the same, spacing and hidden secrets aside.</p>;
  return (
    <div className="studio-diff" role="group" aria-label={label}>
      {rows.slice(0, maxRows).map((row, i) => (
        <DiffRow key={i} {...row} />
      ))}
      {rows.length > maxRows && <DiffRow kind="heading" content={`and ${plural(rows.length - maxRows, "more line")}`} />}
    </div>
  );
}
