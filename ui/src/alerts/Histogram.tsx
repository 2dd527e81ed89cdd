import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { useTypes } from "../api/networks";
import { Chart, type ChartOption } from "../charts/Chart";
import { tooltip } from "../charts/tooltip";
import { Card, Swatch } from "../design";
import type { Catalog } from "../events/catalog";
import { useZone } from "../frame/preferences";
import { formatCount, formatShort, plural } from "../lib/numbers";
import type { Store } from "../lib/store";
import { formatSpan, formatTime, zoneName } from "../lib/time";
import { spanOf } from "./counts";
import { useChoices } from "./filters";
import type { Counts, Filter } from "./search";

const leastBars = 40;
const day = 86_400_000;
const labelSpans = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400, 172_800].map(
  (seconds) => seconds * 1000,
);

function chartOf({ step, bars }: Counts, catalog: Catalog, zone: string) {
  const [first, last] = spanOf(bars);
  const length = bars.length === 0 ? 0 : Math.max(leastBars, (last - first) / step + 1);
  const times = Array.from({ length }, (_, i) => last - (length - 1 - i) * step);
  const order = catalog.derived.map(({ name }) => name);
  const series = [...Map.groupBy(bars, ({ type }) => type)]
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
    .map(([name, own]) => {
      const data = times.map(() => 0);
      for (const { time, count } of own) data[(time - times[0]!) / step] = count;
      return {
        name,
        data,
        type: "bar" as const,
        stack: "all",
        barCategoryGap: "22%",
        color: catalog.color(name),
        emphasis: { disabled: true },
      };
    });

  // Labels stand at round times, so that they do not change as the bars move on.
  const every = labelSpans.find((span) => span % step === 0 && (length * step) / span <= 10) ?? 12 * step;
  const [from, to] = step >= day ? [0, 10] : last - first >= day ? [5, 16] : every >= 60_000 ? [11, 16] : [11, 19];
  const option: ChartOption = {
    xAxis: {
      type: "category",
      data: times.map((time) => formatTime(time, zone).slice(from, to)),
      axisLabel: { interval: (i: number) => times[i]! % every === 0 },
    },
    yAxis: { type: "value", minInterval: 1, splitNumber: 3, axisLabel: { formatter: formatShort } },
    tooltip: {
      trigger: "axis",
      axisPointer: { type: "shadow" },
      formatter(hovered) {
        const i = [hovered].flat()[0]!.dataIndex;
        const rows = series.filter(({ data }) => data[i]).map(({ name, color, data }) => ({ name, color, value: formatCount(data[i]!) }));
        return tooltip(`${formatTime(times[i]!, zone)} ${zoneName(times[i], zone)}`, rows);
      },
    },
    series,
  };
  return { option, times };
}

/** The matches by time and type. Its legend is the filter for types. */
export function Histogram({ source, filter, paused }: { source: Store<Counts>; filter: Filter; paused: boolean }) {
  const catalog = useTypes();
  const zone = useZone();
  const { choices, setTypes, setTimes } = useChoices();
  const [sample, setSample] = useState({ source, counts: source.get() });
  const counts = sample.source === source ? sample.counts : source.get();
  const redraw = useEffectEvent(() => (paused && sample.source === source) || setSample({ source, counts: source.get() }));
  useEffect(() => {
    const timer = setInterval(() => redraw(), 1000);
    return () => clearInterval(timer);
  }, []);
  const { option, times } = useMemo(() => chartOf(counts, catalog, zone), [counts, catalog, zone]);

  const totals = new Map<string, number>([...catalog.derived.map(({ name }) => name), ...filter.types].map((name) => [name, 0]));
  for (const { type, count } of counts.bars) totals.set(type, (totals.get(type) ?? 0) + count);
  const all = counts.bars.reduce((sum, { count }) => sum + count, 0);
  const chosen = choices.types;

  return (
    <Card flush className="split histogram">
      <div className="split-main">
        <p className="row small">
          <strong className="number">
            {counts.complete ? "" : "The newest "}
            {plural(all, "event")}
          </strong>
          {all > 0 && (
            <span className="faint">
              in bars of {formatSpan(counts.step)}, {zoneName(undefined, zone)}
            </span>
          )}
        </p>
        {all > 0 ? (
          <Chart
            label={`${plural(all, "event")} by time and type`}
            height="100%"
            option={option}
            onPick={({ dataIndex }) => setTimes({ from: times[dataIndex], to: times[dataIndex]! + counts.step }, false)}
          />
        ) : (
          <p className="histogram-blank faint">Nothing to chart</p>
        )}
      </div>
      <div className="histogram-types" role="group" aria-label="Types">
        {[...totals].map(([name, count]) => (
          <button
            key={name}
            type="button"
            title={name}
            aria-pressed={chosen.includes(name)}
            onClick={() => setTypes(chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name])}
          >
            <Swatch color={catalog.color(name)} />
            <span className="clip grow">{name}</span>
            {filter.except?.includes(name) ? (
              <span className="faint">hidden</span>
            ) : (
              (filter.types.length === 0 || filter.types.includes(name)) && <span className="number">{formatCount(count)}</span>
            )}
          </button>
        ))}
      </div>
    </Card>
  );
}
