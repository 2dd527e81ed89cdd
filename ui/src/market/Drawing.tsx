import { Waypoints } from "lucide-react";
import { useMemo } from "react";
import { Card, Empty } from "../design";
import { classes } from "../lib/classes";
import { plural } from "../lib/numbers";
import type { Arrangement } from "./arrange";
import { formatValue, namePair, type Frame, type GraphFacts, type Pair } from "./graphs";
import { layOut, type Spot } from "./rings";

interface Props {
  graph: GraphFacts;
  frame: Frame;
  arranged: Arrangement;
  /** The shortest way between the chosen pair. */
  path: string[];
  onPair: (pair: Pair) => void;
  onVertex: (name: string) => void;
}

export function Drawing({ graph, frame, arranged, path, onPair, onVertex }: Props) {
  const ranks = useMemo(() => new Map(frame.hubs.map(({ name, rank }) => [name, rank])), [frame]);
  const { spots, width, height } = useMemo(() => layOut(arranged.groups, (name) => ranks.get(name) ?? 0), [arranged, ranks]);
  const radiusOf = (name: string) => Math.min(11, 2 + 3.5 * Math.sqrt((ranks.get(name) ?? 0) * frame.vertices));
  const step = (a: string, b: string) => path.includes(a) && path[path.indexOf(a) + 1] === b;
  const summary = `${plural(frame.vertices, "vertex", "vertices")}, ${plural(frame.edges.length, "edge")}`;
  const footer = (
    <span className="clip">
      {graph.directed ? "An arrow leads to a follower" : "A dashed edge is negative"}, and a larger dot ranks higher
      {frame.vertices > ranks.size && `. Only the first ${ranks.size} are drawn`}
    </span>
  );
  return (
    <Card title="Graph" note={summary} footer={footer} flush>
      {spots.size === 0 ? (
        <Empty icon={Waypoints} title="No edges at this time">
          No pair reached the threshold of {graph.threshold}.
        </Empty>
      ) : (
        <div className="market-figure">
          <svg viewBox={`0 0 ${width} ${height}`} role="img" aria-label={`${summary}, in ${plural(arranged.groups.length, "group")}`}>
            {arranged.edges.map((pair) => {
              const [a, b] = pair;
              const value = arranged.value(a, b);
              return (
                <g
                  key={JSON.stringify(pair)}
                  className={classes(
                    "market-edge",
                    (value ?? 0) < 0 && "negative",
                    (step(a, b) || (!graph.directed && step(b, a))) && "chosen",
                  )}
                  color={arranged.color(a)}
                  onClick={() => onPair(pair)}
                >
                  <title>{namePair(pair, graph.directed) + (value === undefined ? "" : `: ${formatValue(value)}`)}</title>
                  <Edge from={spots.get(a)!} to={spots.get(b)!} gap={graph.directed ? radiusOf(b) + 1 : undefined} />
                </g>
              );
            })}
            {[...spots].map(([name, { x, y, angle }]) => {
              const [radius, across] = [radiusOf(name), Math.cos(angle)];
              return (
                <g
                  key={name}
                  className={classes("market-vertex", path.includes(name) && "chosen")}
                  transform={`translate(${x} ${y})`}
                  onClick={() => onVertex(name)}
                >
                  <title>{name}</title>
                  <circle r={radius} fill={arranged.color(name)} />
                  <text
                    x={(radius + 3) * across}
                    y={(radius + 7) * Math.sin(angle)}
                    textAnchor={Math.abs(across) < 0.2 ? "middle" : across > 0 ? "start" : "end"}
                  >
                    {shorten(name)}
                  </text>
                </g>
              );
            })}
          </svg>
        </div>
      )}
    </Card>
  );
}

/** With a gap, it ends that far from its vertex in an arrow. */
function Edge({ from, to, gap }: { from: Spot; to: Spot; gap?: number }) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) - (gap ?? 0);
  return (
    <g transform={`translate(${from.x} ${from.y}) rotate(${(Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI})`}>
      <path d={`M0 0H${length}`} />
      {gap !== undefined && <polygon points={`${length},0 ${length - 6},-2.8 ${length - 6},2.8`} />}
    </g>
  );
}

export const shorten = (name: string) => ([...name].length > 7 ? `${[...name].slice(0, 6).join("")}…` : name);
