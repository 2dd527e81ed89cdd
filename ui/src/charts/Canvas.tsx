import { BarChart, LineChart, ScatterChart, type BarSeriesOption, type LineSeriesOption, type ScatterSeriesOption } from "echarts/charts";
import {
  GridComponent,
  MarkLineComponent,
  TooltipComponent,
  type GridComponentOption,
  type MarkLineComponentOption,
  type TooltipComponentOption,
} from "echarts/components";
import { init, use as register, type ComposeOption, type ECElementEvent, type ECharts } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useDark } from "../frame/preferences";
import { seriesColor } from "./colors";
import { tooltip } from "./tooltip";

register([BarChart, LineChart, ScatterChart, GridComponent, MarkLineComponent, TooltipComponent, CanvasRenderer]);

export type ChartOption = ComposeOption<
  BarSeriesOption | LineSeriesOption | ScatterSeriesOption | GridComponentOption | MarkLineComponentOption | TooltipComponentOption
>;

export interface CanvasProps {
  /** Keep it the same between renders unless the data has changed. */
  option: ChartOption;
  onPick?: (event: ECElementEvent) => void;
}

const axis = {
  axisLine: { lineStyle: { color: "var(--line-strong)" } },
  axisTick: { show: false },
  axisLabel: { color: "var(--text-faint)", fontSize: 11, hideOverlap: true },
  nameTextStyle: { color: "var(--text-faint)", fontSize: 11 },
  splitLine: { lineStyle: { color: "var(--line)" } },
};

interface Hovered {
  axisValueLabel?: string;
  name: string;
  seriesName?: string;
  color?: string;
  value: unknown;
}

// ECharts' own formatter writes style attributes, which the content security policy forbids.
function plainTooltip(hovered: Hovered | Hovered[]) {
  const points = [hovered].flat();
  const rows = points.map(({ seriesName = "", color, value }) => ({ name: seriesName, color, value: String([value].flat().at(-1)) }));
  return tooltip(points[0]?.axisValueLabel ?? points[0]?.name ?? "", rows);
}

const theme = {
  color: Array.from({ length: 8 }, (_, i) => seriesColor(i)),
  textStyle: { fontFamily: "Inter Variable, system-ui, sans-serif", color: "var(--text-soft)" },
  grid: { left: 0, right: 4, top: 8, bottom: 0, outerBoundsMode: "same", outerBoundsContain: "all" },
  categoryAxis: axis,
  valueAxis: axis,
  timeAxis: axis,
  logAxis: axis,
  tooltip: {
    appendTo: "body",
    padding: 0,
    borderWidth: 0,
    transitionDuration: 0,
    backgroundColor: "transparent",
    extraCssText: "box-shadow: none",
    axisPointer: { lineStyle: { color: "var(--line-strong)" }, shadowStyle: { color: "rgba(128, 136, 160, 0.14)" } },
  },
};

/** Copies an option, with each token as the colour that it has now. A canvas knows no CSS variables. */
function resolve<T>(option: T, probe: HTMLElement, known = new Map<string, string>()): T {
  if (typeof option === "string" && /^var\(--[\w-]+\)$/.test(option)) {
    if (!known.has(option)) {
      probe.style.color = option;
      known.set(option, getComputedStyle(probe).color);
    }
    return known.get(option) as T;
  }
  if (Array.isArray(option)) return option.map((item: unknown) => resolve(item, probe, known)) as T;
  if (typeof option !== "object" || option === null || Object.getPrototypeOf(option) !== Object.prototype) return option;
  return Object.fromEntries(Object.entries(option).map(([name, value]) => [name, resolve(value, probe, known)])) as T;
}

export default function Canvas({ option, onPick }: CanvasProps) {
  const holder = useRef<HTMLDivElement>(null);
  const [drawn, setDrawn] = useState<{ chart: ECharts; colors: Map<string, string> }>();
  const dark = useDark();
  const pick = useEffectEvent((event: ECElementEvent) => onPick?.(event));

  useEffect(() => {
    const element = holder.current!;
    const colors = new Map<string, string>();
    const chart = init(element, resolve(theme, element, colors));
    chart.on("click", (event) => pick(event));
    const observer = new ResizeObserver(() => chart.resize());
    observer.observe(element);
    setDrawn({ chart, colors });
    return () => {
      observer.disconnect();
      chart.dispose();
    };
  }, [dark]);

  useEffect(() => {
    if (!drawn || drawn.chart.isDisposed()) return;
    const whole = { animation: false, ...option, ...(option.tooltip && { tooltip: { formatter: plainTooltip, ...option.tooltip } }) };
    drawn.chart.setOption(resolve(whole, holder.current!, drawn.colors), { replaceMerge: ["series"] });
  }, [drawn, option]);

  return <div ref={holder} />;
}
