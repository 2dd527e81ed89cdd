import { Chunk } from "@codemirror/merge";
import { Text } from "@codemirror/state";

export const linesOf = (text: string) => Text.of(text.split("\n"));

/** Runs of whole lines that differ. */
export const chunksOf = (before: Text, after: Text) => Chunk.build(before, after, { scanLimit: 20_000, timeout: 1000 });

/** Both edits of one text, or undefined if they touch the same lines. */
export function merge(base: string, mine: string, theirs: string) {
  const editsOf = (side: string) =>
    chunksOf(linesOf(base), linesOf(side)).map(({ fromA, toA, fromB, toB }) => ({ from: fromA, to: toA, insert: side.slice(fromB, toB) }));
  const edits = [...editsOf(mine), ...editsOf(theirs)].sort((a, b) => a.from - b.from);
  let [merged, at] = ["", 0];
  for (const [i, { from, to, insert }] of edits.entries()) {
    const last = edits[i - 1];
    if (last?.from === from && last.to === to && last.insert === insert) continue;
    if (from < at || from === last?.from) return undefined;
    merged += base.slice(at, from) + insert;
    at = to;
  }
  return merged + base.slice(at);
}
