import { Check, CircleCheck, Download } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { messageOf } from "../api/client";
import { useNetwork } from "../api/networks";
import { Button, Card, Empty, Fact, Facts, Field, Missing, Notice, Segmented, SidePanel, TextArea, Time, ZoneName } from "../design";
import { downloadCsv } from "../lib/csv";
import { navigate, networkPath, useQueryParams } from "../lib/location";
import { plural } from "../lib/numbers";
import { formatSpan } from "../lib/time";
import { useCommand } from "./command";
import { useDay, usePlace } from "./day";
import { StageBadge, useClock } from "./parts";
import { acknowledgement, isOpenAt, kindOf, leadOf, stageAt, type Problem } from "./episodes";
import { Weighings } from "./Weighings";

function Lead({ problem }: { problem: Problem }) {
  const lead = leadOf(problem);
  return lead === undefined ? <Missing why="No forecast has come true" /> : formatSpan(Math.max(1000, Math.round(lead / 1000) * 1000));
}

/** Beside the diagram. */
export function OpenProblems() {
  const day = useDay();
  const place = usePlace();
  const clock = useClock();
  const open = day.problems.filter((problem) => isOpenAt(problem, day.at)).reverse();
  return (
    <Card title="Open problems" note={open.length || undefined} flush className="open-problems">
      {open.length === 0 ? (
        <Empty icon={CircleCheck} title="Nothing is open">
          No congestion or overflow is forecast or under way.
        </Empty>
      ) : (
        <ul>
          {open.map((problem) => (
            <li key={problem.number}>
              <Link href={place("problems", problem.number)}>
                <span className="row">
                  <strong className="clip grow">{kindOf(problem)}</strong>
                  <StageBadge stage={stageAt(problem, day.at)} />
                </span>
                <span className="faint small clip">
                  {problem.location}, since {clock(problem.opened)}
                  {acknowledgement(problem) && ", acknowledged"}
                </span>
              </Link>
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

function Details({ problem }: { problem: Problem }) {
  const day = useDay();
  const place = usePlace();
  const { name } = useNetwork();
  const command = useCommand();
  const [note, setNote] = useState("");
  const seen = acknowledgement(problem);
  const ramp = day.road.ramps.find(({ location }) => location === problem.location);
  const weighings = day.all("CoordinationWeighed").filter(({ problem_id, at }) => problem_id === problem.id && isOpenAt(problem, at));
  const steps = [...problem.events.filter((event, i) => event.Name !== problem.events[i - 1]?.Name), ...problem.notes];
  const send = (acknowledged: boolean) =>
    command.mutate(
      {
        event: { Name: "NoteProblem", problem_id: problem.id, opened: problem.opened, acknowledged, note: note.trim() },
        answer: "ProblemNoted",
        about: { problem_id: problem.id },
        seen: acknowledged ? day.cursor : undefined,
        done: acknowledged ? "Acknowledged" : "The note is kept",
      },
      { onSuccess: () => setNote("") },
    );
  return (
    <SidePanel
      title={`${kindOf(problem)} at ${problem.location}`}
      onClose={() => navigate(place("problems"))}
      footer={
        <>
          <Button needs="operate" disabled={!note.trim()} busy={command.isPending} onClick={() => send(false)}>
            Add the note
          </Button>
          {!seen && (
            <Button variant="primary" icon={Check} needs="operate" busy={command.isPending} onClick={() => send(true)}>
              Acknowledge
            </Button>
          )}
        </>
      }
    >
      <Facts>
        <Fact label="State">
          <StageBadge stage={stageAt(problem, day.end)} />
        </Fact>
        <Fact label="Place">{ramp ? <Link href={place("ramps", ramp.id)}>{ramp.id}</Link> : problem.location}</Fact>
        <Fact label="Warning given">
          <Lead problem={problem} />
        </Fact>
        <Fact label="Acknowledged by">{seen?.operator}</Fact>
      </Facts>
      <ol className="problem-steps">
        {steps
          .sort((a, b) => a.Cursor - b.Cursor)
          .map((step) => {
            const said = problem.notes.find((candidate) => candidate === step);
            return (
              <li key={step.Cursor}>
                <Time at={step.at} precision="clock" bare />
                {said ? (
                  <span className="wrap">
                    <strong>{said.operator}</strong> {said.acknowledged && "acknowledged it. "}
                    {said.note}
                  </span>
                ) : (
                  <span>
                    <Link href={networkPath(name, "alerts", step.Cursor)} title="Why it fired">
                      {step.Name}
                    </Link>
                    {(step.Certainty ?? 1) < 1 && <span className="faint"> {Math.round(100 * step.Certainty!)}% certain</span>}
                  </span>
                )}
              </li>
            );
          })}
      </ol>
      {weighings.length > 0 && <Weighings weighings={weighings.slice(-3)} brief />}
      <Field label="Note">
        {(wiring) => <TextArea {...wiring} rows={2} maxLength={2000} value={note} onChange={(event) => setNote(event.target.value)} />}
      </Field>
      {command.error && <Notice tone="bad">{messageOf(command.error)}</Notice>}
    </SidePanel>
  );
}

const filters = [
  { value: "all", label: "All" },
  { value: "open", label: "Open" },
  { value: "unseen", label: "Not acknowledged" },
] as const;

const orders = [
  { value: "time", label: "Newest first" },
  { value: "place", label: "By place" },
] as const;

export function Problems({ chosen }: { chosen?: string }) {
  const day = useDay();
  const place = usePlace();
  const [query, setQuery] = useQueryParams();
  const filter = filters.find(({ value }) => value === query.get("only"))?.value ?? "all";
  const order = query.get("sort") === "place" ? "place" : "time";
  const passes = { all: () => true, open: (p: Problem) => isOpenAt(p, day.at), unseen: (p: Problem) => !acknowledgement(p) };
  const listed = day.problems.filter((problem) => problem.opened <= day.at && passes[filter](problem)).reverse();
  const km = ({ sensorId }: Problem) => day.road.loops.find((loop) => loop.sensorId === sensorId)?.km ?? 0;
  if (order === "place") listed.sort((a, b) => km(a) - km(b));
  const problem = day.problems.find(({ events }) => events.some(({ Cursor }) => String(Cursor) === chosen));
  const stamp = (time?: number) => (time === undefined ? null : new Date(time).toISOString());
  const exportAll = () =>
    downloadCsv("problems.csv", [
      ["problem_id", "kind", "location", "forecast", "confirmed", "cleared", "acknowledged_by", "notes"],
      ...listed.map((p) => [
        p.id,
        kindOf(p),
        p.location,
        ...[p.forecast, p.confirmed ?? p.incident, p.cleared].map(stamp),
        acknowledgement(p)?.operator,
        p.notes.flatMap(({ note }) => (note ? [note] : [])).join("\n"),
      ]),
    ]);
  return (
    <>
      <div className="toolbar">
        <Segmented label="Show" value={filter} options={filters} onChange={(only) => setQuery({ only })} />
        <Segmented label="Order" value={order} options={orders} onChange={(sort) => setQuery({ sort })} />
        <span className="faint push">{plural(listed.length, "problem")}</span>
        <Button icon={Download} onClick={exportAll}>
          Export
        </Button>
      </div>
      {chosen && !problem && (
        <Notice tone="warn">That problem is older than what this screen holds. Its events are among the alerts.</Notice>
      )}
      <Card flush className="split problem-list">
        {listed.length === 0 ? (
          <Empty icon={CircleCheck} title="No such problems" />
        ) : (
          <div className="grow">
            <table className="table">
              <thead>
                <tr>
                  <th>
                    Since (<ZoneName />)
                  </th>
                  <th>Problem</th>
                  <th>Place</th>
                  <th>State</th>
                  <th className="right">Warning</th>
                  <th>Seen by</th>
                </tr>
              </thead>
              <tbody>
                {listed.map((row) => (
                  <tr key={row.number} aria-current={row === problem || undefined}>
                    <td>
                      <Time at={row.opened} precision={problem ? "clock" : "minute"} bare />
                    </td>
                    <td>
                      <Link href={place("problems", row.number)}>{kindOf(row)}</Link>
                    </td>
                    <td>{row.location}</td>
                    <td>
                      <StageBadge stage={stageAt(row, day.at)} />
                    </td>
                    <td className="right">
                      <Lead problem={row} />
                    </td>
                    <td>{acknowledgement(row)?.operator ?? <Missing why="Not acknowledged" />}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
        {problem && <Details key={problem.number} problem={problem} />}
      </Card>
    </>
  );
}
