import { ChartColumn } from "lucide-react";
import { useId, useMemo } from "react";
import { Chart, type ChartOption } from "../charts/Chart";
import { Card, Empty, Missing, Select, Swatch } from "../design";
import { useQueryParams } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";
import { confirmed, percent, sum, useDesk } from "./desk";
import type { Quality, Threshold } from "./types";

const outcomes = [
  { part: "fraud", name: "Fraud", color: "var(--bad-solid)" },
  { part: "genuine", name: "Genuine", color: "var(--series-3)" },
  { part: "open", name: "No verdict yet", color: "var(--series-other)" },
] as const;

/** What would have been left of a pattern, had its alerts needed a least certainty. */
export function WhatIf({ all, quality: { pattern, thresholds } }: { all: Quality[]; quality: Quality }) {
  const desk = useDesk();
  const id = useId();
  const [params, setParams] = useQueryParams();
  const actual = thresholds[0]!;
  const tried = thresholds.findLast(({ certainty }) => certainty <= Number(params.get("threshold") ?? 0.5)) ?? actual;
  const option = useMemo(() => chartOf(thresholds, tried.certainty), [thresholds, tried.certainty]);
  const choice = (
    <Select aria-label="Pattern" value={pattern} onChange={(event) => setParams({ pattern: event.target.value })}>
      {all.map((quality) => (
        <option key={quality.pattern} value={quality.pattern}>
          {desk.pattern(quality.pattern).title}
        </option>
      ))}
    </Select>
  );
  return (
    <Card title="What if alerts had needed more certainty?" actions={choice} flush>
      {sum(actual.alerts) === 0 ? (
        <Empty icon={ChartColumn} title="This pattern has raised no alert in the period" />
      ) : (
        <div className="desk-whatif">
          <div className="stack">
            <div className="row small soft desk-legend">
              <span className="grow faint">Cases by the certainty of their surest alert</span>
              {outcomes.map(({ name, color }) => (
                <span key={name} className="desk-pattern">
                  <Swatch color={color} /> {name}
                </span>
              ))}
            </div>
            <Chart label="Cases by certainty and verdict" height="clamp(220px, 32vh, 420px)" option={option} />
          </div>
          <div className="stack">
            <div className="field">
              <label htmlFor={id} className="row">
                Least certainty <output className="push desk-least number">{percent(tried.certainty)}</output>
              </label>
              <input
                id={id}
                type="range"
                max={1}
                step={0.05}
                value={tried.certainty}
                aria-valuetext={percent(tried.certainty)}
                onChange={(event) => setParams({ threshold: event.target.value })}
              />
            </div>
            <Outcome actual={actual} tried={tried} />
          </div>
        </div>
      )}
    </Card>
  );
}

function Outcome({ actual, tried }: { actual: Threshold; tried: Threshold }) {
  const desk = useDesk();
  const rows: [string, (t: Threshold) => string | undefined][] = [
    ["Alerts", (t) => formatCount(sum(t.alerts))],
    ["Cases of fraud", (t) => formatCount(t.cases.fraud)],
    ["False alarms", (t) => formatCount(t.cases.genuine)],
    ["Share confirmed", ({ cases }) => (confirmed(cases) === undefined ? undefined : percent(confirmed(cases)!))],
    ["Amount confirmed", (t) => desk.roundMoney(t.amount.fraud)],
  ];
  const lost = (part: "fraud" | "genuine" | "open") => actual.cases[part] - tried.cases[part];
  return (
    <>
      <p className="desk-sentence">
        {sum(actual.cases) === sum(tried.cases) ? (
          "This would have changed no case."
        ) : (
          <>
            This would have spared <strong>{plural(lost("genuine"), "false alarm")}</strong> and missed{" "}
            <strong>{plural(lost("fraud"), "case")} of fraud</strong>
            {lost("fraud") > 0 && ` worth ${desk.roundMoney(actual.amount.fraud - tried.amount.fraud)}`}
            {lost("open") > 0 && `, besides ${formatCount(lost("open"))} without a verdict`}.
          </>
        )}
      </p>
      <table className="table desk-compare">
        <thead>
          <tr>
            <td />
            <th className="right">As it was</th>
            <th className="right">At {percent(tried.certainty)}</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(([label, figure]) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              <td className="right soft">{figure(actual) ?? <Missing />}</td>
              <td className="right">
                <strong>{figure(tried) ?? <Missing />}</strong>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}

function chartOf(thresholds: Threshold[], least: number): ChartOption {
  const markLine = {
    silent: true,
    symbol: "none",
    label: { show: false },
    lineStyle: { color: "var(--accent)", width: 1.5 },
    data: [{ xAxis: least * 100 - 2.5 }],
  };
  return {
    xAxis: [
      { type: "category", data: thresholds.map(({ certainty }) => percent(certainty)), axisLabel: { interval: 1 } },
      // The line runs between two bars, where an axis of categories has no place.
      { type: "value", min: -2.5, max: 102.5, show: false, axisPointer: { show: false } },
    ],
    yAxis: { type: "value", minInterval: 1, axisLine: { show: false } },
    tooltip: { trigger: "axis", axisPointer: { type: "shadow" } },
    series: [
      ...outcomes.map(({ part, name, color }) => ({
        type: "bar" as const,
        name,
        color,
        stack: "cases",
        barCategoryGap: "22%",
        data: thresholds.map(({ certainty, cases }, i) => ({
          value: cases[part] - (thresholds[i + 1]?.cases[part] ?? 0),
          itemStyle: { opacity: certainty < least ? 0.3 : 1 },
        })),
      })),
      { type: "line", xAxisIndex: 1, data: [], markLine },
    ],
  };
}
