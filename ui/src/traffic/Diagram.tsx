import { Chart, type ChartOption } from "../charts/Chart";
import { Badge, Card } from "../design";
import { plural } from "../lib/numbers";
import { useDay } from "./day";
import { Legend, useClock, whole } from "./parts";
import type { Ramp } from "./road";

const colors = { points: "var(--series-3)", fit: "var(--series-0)", critical: "var(--series-2)" };

/** The fundamental diagram at a ramp's merge: flow over density. */
export function Diagram({ ramp }: { ramp: Ramp }) {
  const day = useDay();
  const clock = useClock();
  const fit = day.last("FundamentalDiagram", ({ location }) => location === ramp.location);
  const curve = (flow: (i: number) => number) => fit?.densities.map((density, i) => [density, flow(i)]) ?? [];
  const low = (i: number) => Math.max(0, fit!.flows[i]! - fit!.band[i]!);
  const plain = { type: "line", showSymbol: false, silent: true, color: colors.fit } as const;
  const option: ChartOption = {
    xAxis: { type: "value", min: 0, max: fit?.densities.at(-1), splitLine: { show: false }, axisLabel: { showMaxLabel: false } },
    yAxis: { type: "value", min: 0, splitNumber: 3 },
    series: [
      {
        ...plain,
        // The band is one closed shape, since stacking would go along the wrong axis.
        data: [...curve((i) => fit!.flows[i]! + fit!.band[i]!), ...curve(low).reverse()],
        lineStyle: { width: 0 },
        areaStyle: { opacity: 0.14 },
      },
      {
        ...plain,
        data: curve((i) => fit!.flows[i]!),
        lineStyle: { width: 1.75 },
        markLine: fit && {
          symbol: "none",
          label: { show: false },
          lineStyle: { color: colors.critical },
          data: [{ xAxis: fit.criticalDensity }],
        },
      },
      {
        type: "scatter",
        silent: true,
        symbolSize: 4,
        color: colors.points,
        data: day.of("RampState", ramp).flatMap((state) => (state.at <= day.at && !state.fallback ? [[state.density, state.flow]] : [])),
      },
    ],
  };
  const summary = fit
    ? `Critical density ${whole(fit.criticalDensity)} veh/km, capacity ${whole(fit.capacity)} veh/h`
    : "No fit has been made yet";
  return (
    <Card
      title="Fundamental diagram"
      note="veh/h over veh/km"
      actions={
        fit?.points ? (
          <Badge tone="good" title={plural(fit.points, "point")}>
            Fitted at {clock(fit.at)}
          </Badge>
        ) : (
          <Badge tone="warn">Declared prior</Badge>
        )
      }
    >
      <Chart label={summary} height={170} option={option} />
      <Legend
        entries={[
          { name: "Minutes", color: colors.points, dots: true },
          ...(fit
            ? [
                { name: "Mean, with its 90% band", color: colors.fit },
                { name: `Critical density, ${whole(fit.criticalDensity)}`, color: colors.critical, dashed: true },
              ]
            : []),
        ]}
      />
    </Card>
  );
}
