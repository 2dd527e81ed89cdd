import dagre from "@dagrejs/dagre";
import type { Structure } from "../api/types";

export interface Pick {
  kind: "rule" | "type";
  name: string;
}

export const idOf = ({ kind, name }: Pick) => `${kind}:${encodeURIComponent(name)}`;

interface Point {
  x: number;
  y: number;
}

export interface Box extends Pick, Point {
  id: string;
  width: number;
  height: number;
}

export interface Line {
  source: string;
  target: string;
  path: string;
  feedsBack: boolean;
}

const widthFor = (name: string, least: number, margins: number) => Math.min(320, Math.max(least, Math.round(name.length * 7.5) + margins));

/** Lays a network out from left to right, in the order of its rules. */
export function layOut({ types, rules }: Structure, ruleHeight: number) {
  const isDeep = rules.some(({ inputs }) => rules.some(({ outputs }) => outputs.some((type) => inputs.includes(type))));
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 16, ranksep: isDeep ? 40 : 80, edgesep: 12 }).setDefaultEdgeLabel(() => ({}));
  const ruleWidth = Math.max(0, ...rules.map(({ name }) => widthFor(name, 236, 112)));
  const sized = [
    ...types.map(({ name }) => ({ kind: "type" as const, name, width: widthFor(name, 172, 56), height: 52 })),
    ...rules.map(({ name }) => ({ kind: "rule" as const, name, width: ruleWidth, height: ruleHeight })),
  ];
  const links = rules.flatMap(({ name, inputs, outputs }) => {
    const rule = idOf({ kind: "rule", name });
    return [
      ...inputs.map((type) => [idOf({ kind: "type", name: type }), rule] as const),
      ...outputs.map((type) => [rule, idOf({ kind: "type", name: type })] as const),
    ];
  });
  for (const item of sized.toReversed()) graph.setNode(idOf(item), { width: item.width, height: item.height });
  // Dagre stacks what it is given last on top.
  for (const [source, target] of links.toReversed()) graph.setEdge(source, target);
  dagre.layout(graph);

  // The boxes of a column get one width, so that both their edges are in line.
  const centreOf = (item: Pick) => graph.node(idOf(item)) as Point;
  const columns = Map.groupBy(sized, (item) => Math.round(centreOf(item).x));
  const boxes = new Map<string, Box>();
  for (const item of sized) {
    const { x, y } = centreOf(item);
    const width = Math.max(...columns.get(Math.round(x))!.map((other) => other.width));
    boxes.set(idOf(item), { ...item, id: idOf(item), width, x: x - width / 2, y: y - item.height / 2 });
  }

  const lines = links.map(([source, target]): Line => {
    const [from, to] = [boxes.get(source)!, boxes.get(target)!];
    const feedsBack = to.x < from.x;
    const side = (box: Box, right: boolean) => ({ x: box.x + (right ? box.width : 0), y: box.y + box.height / 2 + (feedsBack ? 12 : 0) });
    // A line passes straight through the gap that was left for it in each column on its way.
    const passes = (graph.edge(source, target) as { points: Point[] }).points.slice(1, -1).flatMap(({ x, y }) => {
      const half = (Math.max(0, ...(columns.get(Math.round(x)) ?? []).map(({ width }) => width)) / 2) * (feedsBack ? -1 : 1);
      return half === 0
        ? []
        : [
            { x: x - half, y },
            { x: x + half, y },
          ];
    });
    return { source, target, feedsBack, path: pathThrough([side(from, !feedsBack), ...passes, side(to, feedsBack)]) };
  });
  const all = [...boxes.values()];
  return {
    boxes: all,
    lines,
    width: Math.max(1, ...all.map((box) => box.x + box.width)),
    height: Math.max(1, ...all.map((box) => box.y + box.height)),
  };
}

/** Ends with an arrow's head. */
function pathThrough(points: Point[]) {
  const end = points.at(-1)!;
  const back = end.x < points[0]!.x ? 5 : -5;
  const curves = points.with(-1, { x: end.x + 2 * back, y: end.y }).map(({ x, y }, i) => {
    const before = points[i - 1];
    return before ? `C${(before.x + x) / 2},${before.y} ${(before.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
  });

  return `${curves.join("")}H${end.x + back / 5}m${back},-4l${-back},4l${back},4`;
}
