import { ChartColumn, Download, Globe } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { Chart, type ChartOption } from "../charts/Chart";
import { tooltip } from "../charts/tooltip";
import { Age, Button, Card, Empty, Missing, ZoneName } from "../design";
import { useZone } from "../frame/preferences";
import { downloadCsv } from "../lib/csv";
import { queryString } from "../lib/location";
import { formatCount } from "../lib/numbers";
import { formatTime } from "../lib/time";
import { sum, useDesk } from "./desk";
import { Meter } from "./parts";
import type { Overview } from "./types";

const hour = 3_600_000;

export function Volume({ overview: { hours, totalled } }: { overview: Overview }) {
  const desk = useDesk();
  const zone = useZone();
  const option = useMemo((): ChartOption => {
    // An hour without totals keeps its place, and has no bar.
    const byStart = new Map(hours.map((totals) => [Date.parse(totals.start), totals]));
    const [first = 0, last = first] = [[...byStart.keys()][0], [...byStart.keys()].at(-1)];
    const length = Math.max(6, (last - first) / hour + 1);
    const starts = Array.from({ length }, (_, i) => last - (length - 1 - i) * hour);
    const label = (start: number) => formatTime(start, zone, "minute");
    return {
      xAxis: { type: "category", data: starts.map((start) => label(start).slice(length > 24 ? 5 : 11)) },
      yAxis: { type: "value", axisLabel: { formatter: desk.shortMoney } },
      tooltip: {
        trigger: "axis",
        axisPointer: { type: "shadow" },
        formatter(hovered) {
          const start = starts[[hovered].flat()[0]!.dataIndex]!;
          const totals = byStart.get(start);
          const rows = totals && [
            { name: "Volume", value: desk.roundMoney(totals.volume) },
            { name: "Events", value: formatCount(totals.events) },
          ];
          return tooltip(label(start), rows ?? []);
        },
      },
      series: [
        {
          type: "bar",
          barMaxWidth: 36,
          itemStyle: { borderRadius: [3, 3, 0, 0] },
          data: starts.map((start) => byStart.get(start)?.volume),
        },
      ],
    };
  }, [hours, zone, desk]);
  const footer = totalled && (
    <span className="clip">
      The latest {desk.totals} came <Age since={Date.parse(totalled)} /> ago
    </span>
  );
  return (
    <Card
      title="Volume by hour"
      note={
        <>
          Event time, <ZoneName />
        </>
      }
      footer={footer}
    >
      {hours.length === 0 ? (
        <Empty icon={ChartColumn} title={`No ${desk.totals} event has come yet`} />
      ) : (
        <Chart label="The volume of each hour" height={280} option={option} />
      )}
    </Card>
  );
}

export function Countries({ overview }: { overview: Overview }) {
  const desk = useDesk();
  const countries = overview.countries
    .map((row) => ({ ...row, name: row.country ? desk.country(row.country).name : "Not given" }))
    .sort((a, b) => (b.traffic?.volume ?? 0) - (a.traffic?.volume ?? 0) || sum(b.cases) - sum(a.cases));
  const most = countries[0]?.traffic?.volume ?? 0;
  const headings = ["Events", "Volume", "Cases", "Confirmed"];
  const save = () =>
    downloadCsv("countries.csv", [
      ["Country", ...headings],
      ...countries.map(({ name, traffic, cases, amount }) => [name, traffic?.events, traffic?.volume, sum(cases), amount.fraud]),
    ]);
  const none = <Missing why="No totals" />;
  return (
    <Card title="By country" actions={<Button variant="quiet" icon={Download} label="Export the countries" onClick={save} />} flush>
      {countries.length === 0 ? (
        <Empty icon={Globe} title="No country has totals or cases yet" />
      ) : (
        <div className="desk-countries" tabIndex={0} role="group" aria-label="Countries">
          <table className="table desk-table">
            <thead>
              <tr>
                <th>Country</th>
                {headings.map((heading) => (
                  <th key={heading} className="right">
                    {heading}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {countries.map(({ country, name, traffic, cases, amount }) => (
                <tr key={country}>
                  <td className="clip desk-name">
                    <Link href={desk.path("desk") + queryString({ show: "all", country })} className="desk-case">
                      {name}
                    </Link>
                  </td>
                  <td className="right">{traffic ? formatCount(traffic.events) : none}</td>
                  <td className="right">
                    {traffic ? (
                      <span className="desk-share desk-volume">
                        <Meter share={traffic.volume / most} />
                        <span>{desk.roundMoney(traffic.volume)}</span>
                      </span>
                    ) : (
                      none
                    )}
                  </td>
                  <td className="right">{formatCount(sum(cases))}</td>
                  <td className="right">{desk.roundMoney(amount.fraud)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Card>
  );
}
