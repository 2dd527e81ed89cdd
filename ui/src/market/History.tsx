import { keepPreviousData } from "@tanstack/react-query";
import { ChartLine } from "lucide-react";
import { useMemo } from "react";
import { useApi } from "../api/client";
import { Chart, type ChartOption } from "../charts/Chart";
import { tooltip } from "../charts/tooltip";
import { Card, Empty, Loaded, Select, ZoneName } from "../design";
import { useZone } from "../frame/preferences";
import { plural } from "../lib/numbers";
import { formatTime } from "../lib/time";
import { formatValue, namePair, type GraphFacts, type Pair, type Span } from "./graphs";

interface Past {
  a: string;
  b: string;
  values: { time: string; value: number | null }[];
  edges: { from: string; to: string | null }[];
}

interface Props {
  graph: GraphFacts;
  route: string;
  span: Span;
  at: number;
  names: string[];
  pair?: Pair;
  /** It is null if there is none, and undefined while that is not known. */
  path?: string[] | null;
  onPair: (pair: Pair) => void;
}

export function History({ graph, route, span, at, names, pair, path, onPair }: Props) {
  const query = { a: pair?.[0], b: pair?.[1], from: span.from, to: span.to + 1, limit: 400 };
  const past = useApi<Past>(`${route}/pair`, { query, enabled: pair !== undefined, placeholderData: keepPreviousData, gcTime: 0 });
  if (!pair)
    return (
      <Card title="A pair’s history" flush>
        <Empty icon={ChartLine} title="There is no pair to show" />
      </Card>
    );
  const [a, b] = pair;
  const options = [...new Set([...names, a, b])].sort().map((name) => <option key={name} value={name} label={name} />);
  const pickers = (
    <>
      <Select aria-label="First series" value={a} onChange={({ target: { value } }) => onPair([value, value === b ? a : b])}>
        {options}
      </Select>
      <span className="faint">{graph.directed ? "→" : "and"}</span>
      <Select aria-label="Second series" value={b} onChange={({ target: { value } }) => onPair([value === a ? b : a, value])}>
        {options}
      </Select>
    </>
  );
  const footer = (
    <>
      <span className="clip grow">
        {path === null && "No path joins them at this time"}
        {path && (path.length === 2 ? "An edge joins them at this time" : `The shortest path at this time is ${path.join(" → ")}`)}
      </span>
      <span className="clip">
        Shaded while an edge; <ZoneName />
      </span>
    </>
  );
  return (
    <Card title="A pair’s history" actions={pickers} footer={footer} className="market-history">
      <Loaded query={past}>{(data) => <Values graph={graph} past={data} span={span} at={at} />}</Loaded>
    </Card>
  );
}

function Values({ graph: { threshold, directed, slide }, past, span, at }: { graph: GraphFacts; past: Past; span: Span; at: number }) {
  const zone = useZone();
  const option = useMemo((): ChartOption => {
    const values = past.values.map(({ time, value }) => [Date.parse(time), value] as [number, number | null]);
    const numbers = values.map(([, value]) => value ?? 0);
    const [least, most] = [Math.min(0, ...numbers), Math.max(0, ...numbers)];
    const bounds = [
      ...(least < -threshold / 2 ? [-threshold] : []),
      ...(most > threshold / 2 || least >= -threshold / 2 ? [threshold] : []),
    ];
    const lives = past.edges.flatMap(({ from, to }) => {
      const [start, end] = [Date.parse(from), to === null ? span.to + slide : Date.parse(to)];
      return [start, end, end].map((time, i) => [time, i < 2 ? 1 : null]);
    });
    const dashes = { type: "dashed", color: "var(--text-faint)" } as const;
    const clock = (time: number) => formatTime(time, zone, span.to - span.from > 86_400_000 ? "minute" : "clock");
    return {
      grid: { right: 12 },
      xAxis: {
        type: "time",
        min: span.from,
        max: Math.max(span.to, span.from + slide),
        splitLine: { show: false },
        axisLine: { onZero: false },
        axisLabel: { formatter: clock },
      },
      yAxis: [
        { type: "value", splitNumber: 4 },
        { type: "value", show: false, min: 0, max: 1 },
      ],
      tooltip: {
        trigger: "axis",
        formatter(hovered) {
          const point = [hovered].flat().find(({ seriesIndex }) => seriesIndex === 0);
          const [time, value] = values[point?.dataIndex ?? -1] ?? [];
          const row = { name: namePair([past.a, past.b], directed), value: value == null ? "not reported" : formatValue(value) };
          return time === undefined ? "" : tooltip(formatTime(time, zone), [row]);
        },
      },
      series: [
        {
          type: "line",
          data: values,
          showSymbol: values.length < 30,
          lineStyle: { width: 1.8 },
          markLine: {
            silent: true,
            symbol: "none",
            label: { position: "insideStartTop", formatter: "threshold", color: "var(--text-faint)", fontSize: 11 },
            data: [
              ...bounds.map((yAxis) => ({ yAxis, lineStyle: dashes })),
              { xAxis: at, label: { show: false }, lineStyle: { type: "solid", color: "var(--accent)" } },
            ],
          },
        },
        // A mark does not stretch the axis, so unseen points hold the thresholds in view.
        { type: "scatter", data: bounds.map((bound) => [span.from, 1.1 * bound]), symbolSize: 0, silent: true, tooltip: { show: false } },
        {
          type: "line",
          yAxisIndex: 1,
          data: lives,
          symbol: "none",
          silent: true,
          tooltip: { show: false },
          lineStyle: { width: 0 },
          areaStyle: { color: "var(--series-0)", opacity: 0.1 },
        },
      ],
    };
  }, [past, span, at, threshold, directed, slide, zone]);
  const label = `${namePair([past.a, past.b], directed)} in ${plural(past.values.length, "window")}, with an edge ${plural(past.edges.length, "time")}`;
  return <Chart label={label} height="100%" option={option} />;
}
