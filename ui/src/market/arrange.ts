import { seriesColor } from "../charts/colors";
import { mostSeries, type Frame, type GraphFacts, type Pair } from "./graphs";

/** Series that edges connect. */
export interface Group {
  names: string[];
  color: string;
}

/** A frame's series in an order that puts like beside like. */
export interface Arrangement {
  names: string[];
  /** They are in the order of the names, of which those without an edge come last. */
  groups: Group[];
  /** Those among the names. */
  edges: Pair[];
  value: (a: string, b: string) => number | undefined;
  color: (name: string) => string;
}

const byName = new Intl.Collator("en", { numeric: true }).compare;
const keyOf = (a: string, b: string) => `${a.length} ${a}${b}`;

/** Remembers the colours of series, so that a group keeps its own as time moves. */
export class Palette {
  private readonly known = new Map<string, number>();

  paint(groups: string[][]): Group[] {
    const taken = new Set<number>();
    const take = (index: number) => (taken.add(index), index);
    const kept = groups.map((names) => {
      const index = names.map((name) => this.known.get(name)).find((known) => known !== undefined && !taken.has(known));
      return index === undefined ? undefined : take(index);
    });
    let next = 0;
    return groups.map((names, i) => {
      while (taken.has(next)) next++;
      const index = kept[i] ?? take(next);
      for (const name of names) if (!this.known.has(name)) this.known.set(name, index);
      return { names, color: seriesColor(index) };
    });
  }
}

export function arrange(frame: Frame, { directed, threshold }: GraphFacts, palette: Palette): Arrangement {
  const shown = new Set(frame.hubs.map(({ name }) => name));
  const values = new Map<string, number>();
  for (const { a, b, value } of frame.readings) {
    for (const name of [a, b]) if (shown.size < mostSeries) shown.add(name);
    values.set(keyOf(a, b), value);
    if (!directed) values.set(keyOf(b, a), value);
  }
  const value = (a: string, b: string) => values.get(keyOf(a, b));
  const likeness = (a: string, b: string) => value(a, b) ?? 0;
  const edges = frame.edges.filter(([a, b]) => shown.has(a) && shown.has(b));
  const all = components([...shown].sort(byName), edges);
  const groups = palette.paint(
    all.filter((names) => names.length > 1).map((names) => (directed ? names : cluster(names, likeness, threshold))),
  );
  const colors = new Map(groups.flatMap(({ names, color }) => names.map((name) => [name, color] as const)));
  return {
    names: [...colors.keys(), ...all.flat().filter((name) => !colors.has(name))],
    groups,
    edges,
    value,
    color: (name) => colors.get(name) ?? seriesColor(-1),
  };
}

function components(names: string[], edges: Pair[]) {
  const parents = new Map<string, string>();
  const root = (name: string): string => (parents.has(name) ? root(parents.get(name)!) : name);
  for (const [a, b] of edges) if (root(a) !== root(b)) parents.set(root(a), root(b));
  return [...Map.groupBy(names, root).values()];
}

/**
 * Orders sorted names by average-linkage clustering. Within a cluster that is clearly one, or among those that
 * have little in common, they stay in their order, so that noise moves nothing from one window to the next.
 */
function cluster(names: string[], likeness: (a: string, b: string) => number, threshold: number) {
  const clusters = names.map((name) => [name]);
  const sums = names.map((a) => names.map((b) => likeness(a, b)));
  for (;;) {
    let best = { i: -1, j: -1, mean: threshold / 2 };
    clusters.forEach((one, i) => {
      for (let j = i + 1; j < clusters.length; j++) {
        const mean = sums[i]![j]! / (one.length * clusters[j]!.length);
        if (mean > best.mean) best = { i, j, mean };
      }
    });
    const { i, j, mean } = best;
    if (i < 0) return clusters.flat();
    clusters[i]!.push(...clusters.splice(j, 1).flat());
    if (mean >= 0.8 * threshold) clusters[i]!.sort(byName);
    sums.forEach((row, k) => (sums[i]![k] = row[i] = row[i]! + row[j]!));
    for (const row of sums) row.splice(j, 1);
    sums.splice(j, 1);
  }
}
