import { useId } from "react";
import { Chart, type ChartOption } from "../charts/Chart";
import { tooltip, type TooltipRow } from "../charts/tooltip";
import { Missing } from "../design";
import { useZone } from "../frame/preferences";
import { formatTime, zoneName } from "../lib/time";
import { latestOf, longestPause, timeOf } from "./readings";
import type { Entry, Timed } from "./types";
import type { Unit } from "./units";

/** What the charts of the screen have in common. */
export interface Span {
  start: number;
  end: number;
  actions: Entry[];
  /** The moment of the entry that the user points at. */
  pointed?: number;
}

interface Limit {
  value: number;
  isFloor: boolean;
}

interface Props<R> {
  title: string;
  about?: string;
  unit: Unit;
  readings: R[];
  value: (reading: R) => number | undefined;
  forecast?: (reading: R) => number | undefined;
  level?: Limit;
  span: Span;
}

type Point = [time: number, value: number | null];

const colors = { line: "var(--series-0)", forecast: "var(--series-3)", level: "var(--bad)", action: "var(--series-1)" };

/** A missing value is a gap in the line, and so is a pause between readings. */
function pointsOf<R extends Timed>(readings: R[], value: (reading: R) => number | undefined, start: number) {
  const points: Point[] = [];
  for (const reading of readings) {
    const time = timeOf(reading);
    if (time < start) continue;
    if (time - (points.at(-1)?.[0] ?? time) > longestPause) points.push([time - 1, null]);
    points.push([time, value(reading) ?? null]);
  }
  return points;
}

/** A value between two gaps makes no line, so it gets a dot. */
const loners = (points: Point[]) =>
  points.filter(([, value], i) => value !== null && points[i - 1]?.[1] == null && points[i + 1]?.[1] == null);

/** A peak far above the level would press the level flat against the axis, so then the scale is logarithmic. */
function scaleOf(values: number[], unit: Unit, level?: Limit) {
  const peak = Math.max(0, ...values);
  if (level && !level.isFloor && peak > 8 * level.value) {
    return {
      type: "log" as const,
      min: 10 ** Math.floor(Math.log10(level.value) - 2),
      max: 10 ** Math.ceil(Math.log10(peak)),
      interval: undefined,
    };
  }
  const max = unit.ceiling(Math.max(peak, level ? level.value * (level.isFloor ? 1 : 1.1) : 0));
  return { type: "value" as const, min: 0, max, interval: max / 2 };
}

/** One measurement over time, with its level and the actions. */
export function Trace<R extends Timed>({ title, about, unit, readings, value, forecast, level, span }: Props<R>) {
  const id = useId();
  const zone = useZone();
  const clock = (time: number) => formatTime(time, zone, "clock");
  const points = pointsOf(readings, value, span.start);
  const expected = forecast ? pointsOf(readings, forecast, span.start) : [];
  const values = points.flatMap(([, y]) => y ?? []);
  const latest = latestOf(points.map(([, y]) => y));
  const scale = scaleOf([...values, ...expected.flatMap(([, y]) => y ?? [])], unit, level);
  const drawn = points.map(([x, y]): Point => [x, y === null ? null : Math.max(y, scale.min)]);

  function describe(time: number) {
    const row = (name: string, color: string, y: number | null = null) => ({ name, color, value: y === null ? "—" : unit.format(y) });
    const at = (line: Point[]) => line.find(([x]) => x === time)?.[1];
    const rows: TooltipRow[] = [row(title, colors.line, at(points))];
    if (forecast) rows.push(row("Forecast for the next second", colors.forecast, at(expected)));
    if (level) rows.push(row("Level", colors.level, level.value));
    const near = span.actions.filter((action) => Math.abs(timeOf(action) - time) <= Math.max(1000, (span.end - span.start) / 100));
    rows.push(...near.slice(0, 5).map(({ what }) => ({ name: what, color: colors.action, value: "" })));
    return tooltip(`${clock(time)} ${zoneName(time, zone)}`, rows);
  }

  const marks = [
    ...(level ? [{ yAxis: level.value, lineStyle: { color: colors.level, type: "dashed" as const, width: 1.25 } }] : []),
    ...span.actions.map((action) => ({
      xAxis: timeOf(action),
      lineStyle: { color: colors.action, type: "solid" as const, opacity: 0.45 },
    })),
    ...(span.pointed ? [{ xAxis: span.pointed, lineStyle: { color: "var(--text)", type: "solid" as const, width: 1.5 } }] : []),
  ];
  const option: ChartOption = {
    // The same margins everywhere put one moment at the same place in charts above each other.
    grid: { left: 58, right: 16, top: 10, bottom: 20, outerBoundsMode: "none" },
    xAxis: {
      type: "time",
      min: span.start,
      max: span.end,
      minInterval: 60_000,
      splitNumber: 4,
      splitLine: { show: false },
      axisLabel: { formatter: (time: number) => clock(time).slice(0, 5) },
    },
    yAxis: { ...scale, splitNumber: 3, axisLabel: { formatter: unit.format } },
    tooltip: { trigger: "axis", formatter: (hovered) => describe(([hovered].flat()[0]!.value as Point)[0]) },
    series: [
      {
        type: "line",
        color: colors.line,
        data: drawn,
        showSymbol: false,
        lineStyle: { width: 1.5 },
        areaStyle: { opacity: 0.1, origin: "start" },
        markLine: { silent: true, symbol: "none", precision: -1, label: { show: false }, data: marks },
      },
      { type: "line", color: colors.forecast, data: expected, showSymbol: false, lineStyle: { width: 1.5, type: "dotted" } },
      { type: "scatter", color: colors.line, data: loners(drawn), symbolSize: 3, tooltip: { show: false } },
      {
        type: "scatter",
        color: colors.action,
        data: span.actions.map((action) => [timeOf(action), scale.max]),
        symbol: "triangle",
        symbolRotate: 180,
        symbolSize: 7,
        symbolOffset: [0, -4],
        tooltip: { show: false },
      },
    ],
  };
  const label = [
    `${title} from ${clock(span.start)} to ${clock(span.end)}`,
    values.length > 0 ? `between ${unit.format(Math.min(...values))} and ${unit.format(Math.max(...values))}` : "not measured",
    level && `against a ${level.isFloor ? "floor" : "level"} of ${unit.format(level.value)}`,
    span.actions.length > 0 && `actions marked: ${span.actions.length}`,
  ];
  return (
    <figure className="service-trace" aria-labelledby={id}>
      <figcaption className="row">
        <strong id={id}>{title}</strong>
        <span className="faint small clip grow" title={about}>
          {about}
          {scale.type === "log" && ", log scale"}
        </span>
        <strong className="number">{latest === undefined ? <Missing why="Not measured" /> : unit.format(latest)}</strong>
      </figcaption>
      <Chart label={label.filter(Boolean).join(", ")} height="var(--trace-height)" option={option} />
      {values.length === 0 && (
        <span className="service-blank faint small" aria-hidden>
          Not measured
        </span>
      )}
    </figure>
  );
}
