import { keepPreviousData } from "@tanstack/react-query";
import { UsersRound } from "lucide-react";
import { Link } from "wouter";
import { Card, Empty, Loaded, Missing, Stat, Stats } from "../design";
import { queryString } from "../lib/location";
import { formatCount } from "../lib/numbers";
import { formatSpan } from "../lib/time";
import { confirmed, percent, useAnswer, useDesk } from "./desk";
import { DeskPage } from "./DeskPage";
import { Meter, Waited } from "./parts";
import { usePeriod } from "./period";
import { Countries, Volume } from "./Totals";
import type { Overview } from "./types";

export function Supervisor() {
  const desk = useDesk();
  const [period, picker] = usePeriod("24h");
  const answer = useAnswer<Overview>(desk.path("desk", "overview"), {
    query: { period },
    refetchInterval: 5000,
    placeholderData: keepPreviousData,
  });
  return (
    <DeskPage tab="overview" beside={picker}>
      <Loaded query={answer}>
        {(overview) => (
          <>
            <Headline overview={overview} />
            <div className="desk-pair">
              <Backlog ages={overview.ages} />
              <Workload analysts={overview.analysts} />
            </div>
            <div className={desk.totals ? "desk-pair" : "stack"}>
              {desk.totals && <Volume overview={overview} />}
              {(desk.evidence.countries || desk.totals) && <Countries overview={overview} />}
            </div>
          </>
        )}
      </Loaded>
    </DeskPage>
  );
}

function Headline({ overview: { all, states } }: { overview: Overview }) {
  const desk = useDesk();
  const share = confirmed(all.cases);
  return (
    <Stats>
      <Stat
        label="Open cases"
        value={formatCount(all.cases.open)}
        note={`${formatCount(states.new)} new · ${formatCount(states.escalated)} escalated`}
      />
      <Stat label="At risk" value={desk.roundMoney(all.amount.open)} note="in open cases" />
      <Stat label="Longest wait" value={all.oldest && <Waited since={all.oldest} />} note="of an open case" />
      <Stat
        label="Closed"
        value={formatCount(all.cases.fraud + all.cases.genuine)}
        note={all.took === undefined ? "in the period" : `in ${formatSpan(all.took)} on average`}
      />
      <Stat
        label="Fraud confirmed"
        value={desk.roundMoney(all.amount.fraud)}
        note={share === undefined ? "no verdict yet" : `${percent(share)} of the verdicts`}
      />
    </Stats>
  );
}

function Backlog({ ages }: Pick<Overview, "ages">) {
  const desk = useDesk();
  const most = Math.max(...ages.map(({ cases }) => cases));
  const name = (from: number, to?: number) =>
    to === undefined ? `Over ${formatSpan(from)}` : from === 0 ? `Under ${formatSpan(to)}` : `${formatSpan(from)} to ${formatSpan(to)}`;
  return (
    <Card title="Backlog by age" flush>
      <table className="table desk-table desk-backlog">
        <thead>
          <tr>
            <th>Waiting</th>
            <th className="right" colSpan={2}>
              Cases
            </th>
            <th className="right">At risk</th>
          </tr>
        </thead>
        <tbody>
          {ages.map(({ atLeast, cases, amount }, index) => (
            <tr key={atLeast} className={cases === 0 ? "faint" : undefined}>
              <td>{name(atLeast, ages[index + 1]?.atLeast)}</td>
              <td>
                <Meter share={cases / most} />
              </td>
              <td className="right">{formatCount(cases)}</td>
              <td className="right">{desk.roundMoney(amount)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

function Workload({ analysts }: Pick<Overview, "analysts">) {
  const desk = useDesk();
  return (
    <Card title="Workload" flush>
      {analysts.length === 0 ? (
        <Empty icon={UsersRound} title="Nobody has claimed or closed a case" />
      ) : (
        <table className="table desk-table">
          <thead>
            <tr>
              <th>Analyst</th>
              {["Open", "Longest wait", "Fraud", "Genuine", "Mean time"].map((heading) => (
                <th key={heading} className="right">
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {analysts.map(({ name, cases, oldest, took }) => (
              <tr key={name}>
                <td className="clip desk-name">
                  <Link href={desk.path("desk") + queryString({ show: "all", owner: name })} className="desk-case">
                    {name}
                  </Link>
                </td>
                <td className="right">{formatCount(cases.open)}</td>
                <td className="right">{oldest ? <Waited since={oldest} /> : <Missing why="No open case" />}</td>
                <td className="right">{formatCount(cases.fraud)}</td>
                <td className="right">{formatCount(cases.genuine)}</td>
                <td className="right">{took === undefined ? <Missing why="No verdict" /> : formatSpan(took)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}
