import {
  Background,
  Handle,
  Panel,
  Position,
  ReactFlow,
  useReactFlow,
  type Edge,
  type EdgeProps,
  type Node,
  type NodeProps,
} from "@xyflow/react";
import { Maximize, Minus, Plus, TriangleAlert } from "lucide-react";
import { createContext, use, useEffect, useEffectEvent, useMemo, useRef, useState, type ReactNode } from "react";
import type { Meter } from "../api/meter";
import { Badge, Button, Missing, Swatch, type Tone } from "../design";
import type { Catalog } from "../events/catalog";
import { classes } from "../lib/classes";
import { formatSeconds, formatShort, formatTiny, plural } from "../lib/numbers";
import { idOf, layOut, type Box, type Line, type Pick } from "./layout";
import { derivedCounter, ruleNumbers, typeRate } from "./numbers";
import "@xyflow/react/dist/base.css";
import "./graph.css";

export type { Pick };

interface Props {
  catalog: Catalog;
  /** Without it the graph has no numbers, as for a draft. */
  meter?: Meter;
  /** A badge for some rules, by name, in the place of their kind. */
  marks?: ReadonlyMap<string, { label: string; tone: Tone }>;
  selected?: Pick;
  onSelect?: (pick: Pick | undefined) => void;
}

// The nodes read what changes from here, so that new numbers do not make React Flow measure them again.
const Shown = createContext<Props | undefined>(undefined);

/** A network's event types and rules. It fills its parent, which must have a height. */
export function Graph(props: Props) {
  const { catalog, selected, onSelect } = props;
  const ruleHeight = props.meter ? 92 : 56;
  const layout = useMemo(() => layOut(catalog.structure, ruleHeight), [catalog, ruleHeight]);
  const [nodes, edges] = useMemo(
    () => [
      layout.boxes.map((box): Node => ({
        id: box.id,
        type: "box",
        position: { x: box.x, y: box.y },
        width: box.width,
        height: box.height,
        data: { box },
      })),
      layout.lines.map((line): Edge => ({
        id: `${line.source} ${line.target}`,
        type: "line",
        source: line.source,
        target: line.target,
        data: { line },
      })),
    ],
    [layout],
  );
  const frame = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Size>();
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setSize({ width: entry!.contentRect.width, height: entry!.contentRect.height }));
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, []);
  return (
    <Shown value={props}>
      <div ref={frame} className="graph">
        {size && size.width > 0 && size.height > 0 && (
          <ReactFlow
            aria-label="Events and rules"
            nodes={nodes}
            edges={edges}
            nodeTypes={nodeTypes}
            edgeTypes={edgeTypes}
            defaultViewport={fitted(layout, size)}
            minZoom={0.05}
            maxZoom={1.6}
            nodesDraggable={false}
            nodesConnectable={false}
            nodesFocusable={false}
            edgesFocusable={false}
            elementsSelectable={false}
            zoomOnScroll={false}
            zoomOnDoubleClick={false}
            preventScrolling={false}
            deleteKeyCode={null}
            panActivationKeyCode={null}
            proOptions={{ hideAttribution: true }}
            onPaneClick={() => onSelect?.(undefined)}
          >
            <Background gap={20} size={1.2} color="var(--line-strong)" />
            <Zoom content={layout} size={size} focus={layout.boxes.find((box) => selected && box.id === idOf(selected))} />
          </ReactFlow>
        )}
      </div>
    </Shown>
  );
}

interface Size {
  width: number;
  height: number;
}

const margin = 24;
const leastLegibleZoom = 0.6;

/** Shows everything, unless that is too small to read and there is a box to show instead. */
function fitted(content: Size, size: Size, focus?: Box) {
  const zoom = Math.max(0.05, Math.min(1.15, (size.width - 2 * margin) / content.width, (size.height - 2 * margin) / content.height));
  if (focus && zoom < leastLegibleZoom) {
    return { zoom: 0.9, x: size.width / 2 - 0.9 * (focus.x + focus.width / 2), y: size.height / 2 - 0.9 * (focus.y + focus.height / 2) };
  }
  return { zoom, x: Math.round((size.width - zoom * content.width) / 2), y: Math.round((size.height - zoom * content.height) / 2) };
}

function Zoom({ content, size, focus }: { content: Size; size: Size; focus?: Box }) {
  const flow = useReactFlow();
  const fit = useEffectEvent(() => void flow.setViewport(fitted(content, size, focus)));
  useEffect(() => fit(), [content, size, focus]);
  return (
    <Panel position="bottom-left" className="graph-zoom">
      <Button variant="quiet" icon={Plus} label="Zoom in" onClick={() => void flow.zoomIn()} />
      <Button variant="quiet" icon={Minus} label="Zoom out" onClick={() => void flow.zoomOut()} />
      <Button variant="quiet" icon={Maximize} label="Show everything" onClick={() => void flow.setViewport(fitted(content, size))} />
    </Panel>
  );
}

function BoxNode({ data: { box } }: NodeProps<Node<{ box: Box }>>) {
  const { selected, onSelect } = use(Shown)!;
  const isSelected = selected !== undefined && idOf(selected) === box.id;
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <button
        type="button"
        className={`graph-box graph-${box.kind}`}
        title={box.name}
        aria-pressed={isSelected}
        onClick={() => onSelect?.(isSelected ? undefined : { kind: box.kind, name: box.name })}
      >
        {box.kind === "rule" ? <RuleFace name={box.name} /> : <TypeFace name={box.name} />}
      </button>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </>
  );
}

function TypeFace({ name }: { name: string }) {
  const { catalog, meter } = use(Shown)!;
  const rate = meter && typeRate(catalog, meter, name)?.now;
  const isRead = catalog.structure.rules.some(({ inputs }) => inputs.includes(name));
  // A rare alert's rate is nearly always 0, which alone would look like a rule that never fires.
  const count = meter?.status && derivedCounter(catalog, name)?.(meter.status);
  const derived = count === undefined ? "Derived" : `${formatShort(count)} derived`;
  const role = catalog.sources(name).length > 0 ? derived : isRead ? "Input" : "No rule reads it";
  return (
    <>
      <span className="row">
        <Swatch color={catalog.color(name)} />
        <strong className="clip">{name}</strong>
      </span>
      <span className="faint small number clip">
        {role}
        {rate !== undefined && ` · ${formatShort(rate)}/s`}
      </span>
    </>
  );
}

function RuleFace({ name }: { name: string }) {
  const { catalog, meter, marks } = use(Shown)!;
  const rule = catalog.structure.rules.find((other) => other.name === name);
  if (!rule) return null;
  const numbers = meter && ruleNumbers(meter, name);
  const scope = [rule.key.length > 0 && `by ${rule.key.join(", ")}`, rule.window].filter(Boolean).join(" · ");
  return (
    <>
      <span className="row">
        <strong className="clip grow">{name}</strong>
        {numbers?.status?.failures ? (
          <Badge tone="bad" icon={TriangleAlert}>
            {plural(numbers.status.failures, "failure")}
          </Badge>
        ) : (
          <Badge tone={marks?.get(name)?.tone}>{marks?.get(name)?.label ?? rule.kind}</Badge>
        )}
      </span>
      <span className="faint small clip">{scope || (rule.kind === "Basic" ? "each event on its own" : "all events together")}</span>
      {numbers && (
        <span className="graph-numbers">
          <Figure unit="in/s" value={numbers.input.now} format={formatTiny} />
          <Figure unit="open" value={numbers.status?.windows} format={formatTiny} />
          <Figure unit="each" value={numbers.cost} format={formatSeconds} />
        </span>
      )}
    </>
  );
}

const Figure = ({ unit, value, format }: { unit: string; value?: number; format: (value: number) => ReactNode }) => (
  <span>
    {value === undefined ? <Missing why="Not measured yet" /> : format(value)} <span className="faint">{unit}</span>
  </span>
);

function LineEdge({ data }: EdgeProps<Edge<{ line: Line }>>) {
  const { selected } = use(Shown)!;
  const { source, target, path, feedsBack } = data!.line;
  const touched = selected && [source, target].includes(idOf(selected));
  return <path className={classes("graph-line", touched && "touched", feedsBack && "feeds-back")} d={path} />;
}

const nodeTypes = { box: BoxNode };
const edgeTypes = { line: LineEdge };
