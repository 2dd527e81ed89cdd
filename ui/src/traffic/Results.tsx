import { Siren } from "lucide-react";
import { messageOf } from "../api/client";
import { Button, Card, Missing, Notice, Stat, Stats, Time } from "../design";
import { formatShort } from "../lib/numbers";
import { useCommand } from "./command";
import { useDay, type Day } from "./day";
import { minutes, type Heard, type Totals } from "./events";
import { History } from "./History";
import { useClock } from "./parts";

/** No speed counts as less, so that one standing loop does not make the road endless. */
const crawl = 5;

/** What the loops say of the span on show. A period in which a section has no reading gives no travel time. */
function measure(day: Day) {
  const { sections, periodMillis } = day.road;
  const hours = periodMillis / 3_600_000;
  const isShown = ({ at }: Heard) => day.start < at && at <= day.at;
  const travel: (Heard & { value?: number })[] = [];
  let delay = 0;
  for (const period of Map.groupBy(day.all(minutes).filter(isShown), ({ at }) => Math.round(at / periodMillis)).values()) {
    const times = sections.map(({ sensorId, lengthKm, freeSpeed, densityPerOccupancy }) => {
      const minute = period.find((event) => event.sensorId === sensorId);
      if (!minute) return NaN;
      const speed = minute.average_speed < 0 ? freeSpeed : Math.max(crawl, minute.average_speed);
      delay += minute.average_occupancy * densityPerOccupancy * lengthKm * Math.max(0, 1 - speed / freeSpeed) * hours;
      return (60 * lengthKm) / speed;
    });
    travel.push({ ...period[0]!, value: times.reduce((sum, time) => sum + time, 0) || undefined });
  }
  const states = day.all("RampState").filter(isShown);
  const waits = states.map(({ queueLength, passageFlow }) => (queueLength >= 1 && passageFlow > 0 ? (60 * queueLength) / passageFlow : 0));
  return {
    travel,
    known: states.length > 0,
    delay: states.reduce((sum, { queueLength }) => sum + queueLength * hours, delay),
    longestWait: waits.reduce((most, wait) => Math.max(most, wait), 0),
    overflow: (states.filter(({ queueLength, maxQueueLength }) => queueLength >= maxQueueLength).length * periodMillis) / 60_000,
  };
}

const compared: [string, keyof Totals & ("timeSpent" | "delay" | "travelMinutes" | "longestWait" | "overflowMinutes"), string][] = [
  ["Total time spent", "timeSpent", "veh·h"],
  ["Delay", "delay", "veh·h"],
  ["Travel time now", "travelMinutes", "min"],
  ["Longest ramp wait", "longestWait", "min"],
  ["Time in overflow", "overflowMinutes", "min"],
];

function Simulated({ controlled, twin }: { controlled: Totals; twin: Totals }) {
  const day = useDay();
  const command = useCommand();
  const ordered = day.last("IncidentOrdered", () => true);
  const inject = () =>
    command.mutate({ event: { Name: "OrderIncident", minutes: 15 }, answer: "IncidentOrdered", done: "An incident of 15 minutes begins" });
  return (
    <Card
      title="The same day without control"
      note="By the simulator’s own count, since it began"
      flush
      actions={
        <Button icon={Siren} needs="operate" disabled={!day.isLive} busy={command.isPending} onClick={inject}>
          Inject an incident
        </Button>
      }
      footer={
        ordered && (
          <span className="faint small grow">
            {ordered.operator} injected an incident of {ordered.minutes} minutes at <Time at={ordered.at} precision="clock" />, on both
            roads.
          </span>
        )
      }
    >
      {command.error && <Notice tone="bad">{messageOf(command.error)}</Notice>}
      <table className="table">
        <thead>
          <tr>
            <th>Measure</th>
            <th className="right">With metering</th>
            <th className="right">Without</th>
            <th className="right">Change</th>
          </tr>
        </thead>
        <tbody>
          {compared.map(([label, field, unit]) => {
            const change = Math.round(100 * (controlled[field] / twin[field] - 1));
            return (
              <tr key={field}>
                <td>{label}</td>
                {[controlled, twin].map((totals) => (
                  <td key={totals.Cursor} className="right">
                    {formatShort(totals[field])} {unit}
                  </td>
                ))}
                <td className="right">
                  {twin[field] < 1 ? (
                    <Missing why="There is too little to compare with" />
                  ) : (
                    <span
                      className={change < 0 ? "good" : change > 0 ? "bad" : undefined}
                    >{`${change > 0 ? "+" : change < 0 ? "−" : ""}${Math.abs(change)}%`}</span>
                  )}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </Card>
  );
}

export function Results() {
  const day = useDay();
  const clock = useClock();
  const { travel, known, delay, longestWait, overflow } = measure(day);
  const now = travel.findLast(({ value }) => value !== undefined);
  const free = day.road.sections.reduce((sum, { lengthKm, freeSpeed }) => sum + (60 * lengthKm) / freeSpeed, 0);
  const [controlled, twin] = [true, false].map((which) => day.last("DayResults", (totals) => totals.controlled === which));
  const roads = (value: (totals: Totals) => number) =>
    [true, false].map((which) => ({
      name: which ? "With metering" : "Without",
      color: which ? "var(--series-0)" : "var(--series-1)",
      dashed: !which,
      events: day.all("DayResults").filter((totals) => totals.controlled === which),
      value,
    }));
  const since = `From the loops, since ${clock(day.start)}`;
  const figure = (value: number) => (known ? formatShort(value) : undefined);
  return (
    <>
      <Stats>
        <Stat
          label="Travel time"
          value={now && day.isFresh(now) ? now.value?.toFixed(1) : undefined}
          unit="min"
          note={`${free.toFixed(1)} at the free speed`}
        />
        <Stat label="Delay" value={figure(delay)} unit="veh·h" note={since} />
        <Stat label="Longest ramp wait" value={figure(longestWait)} unit="min" note={since} />
        <Stat label="Time in overflow" value={figure(overflow)} unit="min" note={since} />
      </Stats>
      {controlled && twin ? (
        <>
          <div className="road-charts">
            <History title="Travel time along the road" unit="min" lines={roads(({ travelMinutes }) => travelMinutes)} />
            <History title="Delay so far" unit="veh·h" lines={roads((totals) => totals.delay)} />
          </div>
          <Simulated controlled={controlled} twin={twin} />
        </>
      ) : (
        <History
          title="Travel time along the road"
          unit="min"
          lines={[{ name: "From the loops", color: "var(--series-0)", events: travel, value: ({ value }) => value }]}
        />
      )}
    </>
  );
}
