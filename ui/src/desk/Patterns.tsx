import { keepPreviousData } from "@tanstack/react-query";
import { Link } from "wouter";
import { Card, Loaded, Missing } from "../design";
import { queryString, useQueryParams } from "../lib/location";
import { formatCount } from "../lib/numbers";
import { formatSpan } from "../lib/time";
import { confirmed, sum, useAnswer, useDesk } from "./desk";
import { DeskPage } from "./DeskPage";
import { PatternName, Share } from "./parts";
import { usePeriod } from "./period";
import type { Quality } from "./types";
import { WhatIf } from "./WhatIf";

export function Patterns() {
  const desk = useDesk();
  const [params] = useQueryParams();
  const [period, picker] = usePeriod("30d");
  const answer = useAnswer<{ patterns: Quality[] }>(desk.path("desk", "patterns"), {
    query: { period },
    refetchInterval: 10_000,
    placeholderData: keepPreviousData,
  });
  return (
    <DeskPage tab="patterns" beside={picker}>
      <Loaded query={answer}>
        {({ patterns }) => (
          <>
            <Card title="How each pattern has done" note="A case with two patterns counts under both" flush>
              <table className="table desk-table">
                <thead>
                  <tr>
                    <th>Pattern</th>
                    {["Alerts", "Cases", "With a verdict", "Share confirmed", "Amount confirmed", "Mean time to verdict"].map((heading) => (
                      <th key={heading} className="right">
                        {heading}
                      </th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {patterns.map((quality) => (
                    <Line key={quality.pattern} quality={quality} />
                  ))}
                </tbody>
              </table>
            </Card>
            <WhatIf all={patterns} quality={patterns.find(({ pattern }) => pattern === params.get("pattern")) ?? patterns[0]!} />
          </>
        )}
      </Loaded>
    </DeskPage>
  );
}

function Line({ quality: { pattern, took, thresholds } }: { quality: Quality }) {
  const desk = useDesk();
  const { alerts, cases, amount } = thresholds[0]!;
  const why = "No case has a verdict";
  return (
    <tr>
      <td>
        <Link href={desk.path("desk") + queryString({ show: "all", pattern })} className="desk-case">
          <PatternName name={pattern} />
        </Link>
      </td>
      <td className="right">{formatCount(sum(alerts))}</td>
      <td className="right">{formatCount(sum(cases))}</td>
      <td className="right">{formatCount(cases.fraud + cases.genuine)}</td>
      <td className="right">
        <Share share={confirmed(cases)} color={desk.color(pattern)} why={why} />
      </td>
      <td className="right">{took === undefined ? <Missing why={why} /> : desk.money(amount.fraud)}</td>
      <td className="right">{took === undefined ? <Missing why={why} /> : formatSpan(took)}</td>
    </tr>
  );
}
