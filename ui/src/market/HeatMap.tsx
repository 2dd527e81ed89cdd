import { Grid3x3 } from "lucide-react";
import { useMemo, useState, type MouseEvent } from "react";
import { Card, Empty } from "../design";
import { plural } from "../lib/numbers";
import type { Arrangement } from "./arrange";
import { shorten } from "./Drawing";
import { formatValue, namePair, type Frame, type GraphFacts, type Pair } from "./graphs";

/** The picture's own units: the matrix, and the room for names to its left and above it. */
const [side, gutter] = [420, 46];
const shades = 24;

interface Props {
  graph: GraphFacts;
  frame: Frame;
  arranged: Arrangement;
  pair?: Pair;
  onPair: (pair: Pair) => void;
}

export function HeatMap({ graph, frame, arranged, pair, onPair }: Props) {
  const { names, groups, value, color } = arranged;
  const [hovered, setHovered] = useState<Pair>();
  const cell = side / names.length;
  // A correlation has its fixed scale. Other measures get one from their threshold, which also holds still as time moves.
  const top = graph.threshold >= 0.4 && graph.threshold <= 1 ? 1 : 2 * graph.threshold || 1;

  // All cells of one shade are one path, since thousands of elements would be slow.
  const cells = useMemo(() => {
    const paths = new Map<number, string>();
    names.forEach((a, row) =>
      names.forEach((b, column) => {
        const shade = Math.round(shades * Math.max(-1, Math.min(1, (value(a, b) ?? 0) / top)));
        if (shade !== 0) paths.set(shade, `${paths.get(shade) ?? ""}M${column} ${row}h1v1h-1z`);
      }),
    );
    return [...paths].map(([shade, d]) => (
      <path key={shade} d={d} className={shade < 0 ? "market-below" : "market-above"} opacity={Math.abs(shade) / shades} />
    ));
  }, [names, value, top]);

  function pairAt({ currentTarget, clientX, clientY }: MouseEvent): Pair | undefined {
    const box = currentTarget.getBoundingClientRect();
    const [a, b] = [(clientY - box.top) / box.height, (clientX - box.left) / box.width].map(
      (share) => names[Math.floor(share * names.length)],
    );
    return a === undefined || b === undefined || a === b ? undefined : [a, b];
  }

  const outline = (marked: Pair | undefined, className: string) =>
    marked?.every((name) => names.includes(name)) && (
      <rect className={className} x={names.indexOf(marked[1]) * cell} y={names.indexOf(marked[0]) * cell} width={cell} height={cell} />
    );
  const reading = hovered && value(...hovered);
  const footer = (
    <>
      <span className="clip grow">
        {hovered
          ? `${namePair(hovered, graph.directed)}: ${reading === undefined ? "not reported" : formatValue(reading)}`
          : graph.directed
            ? "A row leads a column. Click a cell for its history"
            : "Click a cell for its history"}
      </span>
      <Scale top={top} signed={!graph.directed || frame.readings.some(({ value }) => value < 0)} />
    </>
  );
  const summary = `${plural(names.length, "series", "series")} in ${plural(groups.length, "group")}`;
  if (frame.readings.length === 0)
    return (
      <Card title="Heat map" flush>
        <Empty icon={Grid3x3} title={graph.hasValues ? "No pairs at this time" : "This graph keeps no values"}>
          {graph.hasValues ? "The window reported none." : "They are kept when the rule reads derived events, all of them and as they are."}
        </Empty>
      </Card>
    );
  return (
    <Card title="Heat map" note={summary} footer={footer} flush>
      <div className="market-figure">
        <svg viewBox={`${-gutter} ${-gutter} ${side + gutter + 2} ${side + gutter + 2}`} role="img" aria-label={`The values of ${summary}`}>
          <rect className="market-ground" width={side} height={side} />
          <g transform={`scale(${cell})`} shapeRendering="crispEdges">
            {cells}
            <path className="market-diagonal" d={names.map((_, i) => `M${i} ${i}h1v1h-1z`).join("")} />
          </g>
          {names.map((name, i) => {
            const named = i % Math.ceil(7.5 / cell) === 0;
            const [middle, size] = [(i + 0.5) * cell, Math.max(7.5, Math.min(10, cell - 0.6))];
            return (
              <g key={name} fontSize={size}>
                <path d={`M-5 ${i * cell}h3v${cell}h-3zM${i * cell} -5v3h${cell}v-3z`} fill={color(name)} shapeRendering="crispEdges" />
                {named && (
                  <>
                    <text x={-8} y={middle} textAnchor="end" className={(hovered ?? pair)?.[0] === name ? "chosen" : undefined}>
                      {shorten(name)}
                    </text>
                    <text x={8} y={middle} transform="rotate(-90)" className={(hovered ?? pair)?.[1] === name ? "chosen" : undefined}>
                      {shorten(name)}
                    </text>
                  </>
                )}
              </g>
            );
          })}
          {outline(hovered, "market-outline")}
          {outline(pair, "market-outline chosen")}
          <rect
            className="market-glass"
            width={side}
            height={side}
            onMouseMove={(event) => setHovered(pairAt(event))}
            onMouseLeave={() => setHovered(undefined)}
            onClick={(event) => {
              const picked = pairAt(event);
              if (picked) onPair(picked);
            }}
          />
        </svg>
      </div>
    </Card>
  );
}

const Scale = ({ top, signed }: { top: number; signed: boolean }) => (
  <span className="row number market-scale">
    {formatValue(signed ? -top : 0)}
    <i className={signed ? "signed" : undefined} />
    {formatValue(top)}
  </span>
);
