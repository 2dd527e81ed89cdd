import { Chart, type ChartOption } from "../charts/Chart";
import { tooltip } from "../charts/tooltip";
import { Card } from "../design";
import { formatShort } from "../lib/numbers";
import { useDay } from "./day";
import type { Heard } from "./events";
import { Legend, useClock } from "./parts";

export interface Line<E> {
  name: string;
  color: string;
  events: E[];
  value: (event: E) => number | null | undefined;
  dashed?: boolean;
  dots?: boolean;
  filled?: boolean;
}

/** A chart of periodic events over the span of the screen. A period with no event is a gap. */
export function History<E extends Heard>({ title, unit, lines }: { title: string; unit: string; lines: Line<E>[] }) {
  const day = useDay();
  const clock = useClock();
  const shown = lines.filter(({ events, value }) => events.some((event) => value(event) != null));
  const points = ({ events, value }: Line<E>) =>
    events.flatMap((event, i) => [
      ...(event.at - (events[i - 1]?.at ?? event.at) > 2.5 * day.road.periodMillis ? [[event.at - 1, null]] : []),
      [event.at, value(event) ?? null],
    ]);
  const option: ChartOption = {
    xAxis: { type: "time", min: day.start, max: day.end, splitNumber: 4, splitLine: { show: false }, axisLabel: { formatter: clock } },
    yAxis: { type: "value", min: 0, splitNumber: 3 },
    tooltip: {
      trigger: "axis",
      formatter(hovered) {
        const found = [hovered]
          .flat()
          .map(({ seriesName = "", color, value }) => ({ seriesName, color, value: value as [number, number | null] }));
        const rows = found.map(({ seriesName: name, color, value: [, y] }) => ({
          name,
          color: color as string,
          value: y === null ? "—" : `${formatShort(y)} ${unit}`,
        }));
        return tooltip(clock(found[0]?.value[0] ?? 0), rows);
      },
    },
    series: shown.map((line, i) => ({
      type: "line",
      name: line.name,
      color: line.color,
      data: points(line),
      showSymbol: Boolean(line.dots),
      symbol: "circle",
      symbolSize: 3,
      lineStyle: { width: line.dots ? 0 : line.dashed ? 1.25 : 1.75, type: line.dashed ? "dashed" : "solid" },
      areaStyle: line.filled ? { opacity: 0.12 } : undefined,
      markLine:
        i === 0 && !day.isLive
          ? { silent: true, symbol: "none", label: { show: false }, lineStyle: { color: "var(--text)" }, data: [{ xAxis: day.at }] }
          : undefined,
    })),
  };
  return (
    <Card title={title} note={unit}>
      <Chart label={`${title} in ${unit}, from ${clock(day.start)} to ${clock(day.end)}`} height={170} option={option} />
      <Legend entries={shown} />
    </Card>
  );
}
