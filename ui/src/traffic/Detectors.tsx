import { CircleCheck, Unplug } from "lucide-react";
import { Link } from "wouter";
import { Badge, Card, Missing, Notice, Time } from "../design";
import { useDay, usePlace, type Day } from "./day";

const lanes: Record<string, string> = {
  mainline: "Main road",
  onramp: "Past a ramp’s signal",
  queue: "A ramp’s entrance",
  offramp: "Exit",
};

/** Every loop that is declared or has been reported, the faulty ones first. */
export function loopsOf(day: Day) {
  const { loops, ramps } = day.road;
  const ids = new Set([
    ...[...loops, ...day.all("DetectorFault")].flatMap(({ sensorId }) => sensorId ?? []),
    ...ramps.flatMap((r) => r.loops),
  ]);
  return [...ids]
    .map((id) => ({ id, declared: loops.find(({ sensorId }) => sensorId === id), fault: day.fault(id) }))
    .sort((a, b) => Number(!a.fault) - Number(!b.fault) || (a.declared?.km ?? 0) - (b.declared?.km ?? 0));
}

export function Detectors() {
  const day = useDay();
  const place = usePlace();
  const { ramps } = day.road;
  return (
    <>
      {ramps.map((ramp) => {
        const state = day.state(ramp);
        return (
          state?.fallback && (
            <Notice key={ramp.id} tone="warn" icon={Unplug}>
              <Link href={place("ramps", ramp.id)}>{ramp.id}</Link> is in fallback, and green within its limits. It has no use of{" "}
              {state.missingSensors?.join(", ")}.
            </Notice>
          )
        );
      })}
      <Card flush>
        <table className="table">
          <thead>
            <tr>
              <th>Loop</th>
              <th>Health</th>
              <th>Fault reported</th>
              <th>Lane</th>
              <th className="right">km</th>
              <th>Ramps that need it</th>
            </tr>
          </thead>
          <tbody>
            {loopsOf(day).map(({ id, declared, fault }) => (
              <tr key={id}>
                <td className="mono">{id}</td>
                <td>
                  <Badge tone={fault ? "bad" : "good"} icon={fault ? Unplug : CircleCheck}>
                    {fault?.fault ?? "no fault"}
                  </Badge>
                </td>
                <td>{fault ? <Time at={fault.at} /> : <Missing why="No fault is open" />}</td>
                <td>{lanes[declared?.lane ?? ""] ?? <Missing why="The table Loops does not say" />}</td>
                <td className="right">{declared?.km?.toFixed(2) ?? <Missing why="The table Loops does not say" />}</td>
                <td>
                  <div className="row">
                    {ramps
                      .filter(({ loops }) => loops.includes(id))
                      .map((ramp) => (
                        <Link key={ramp.id} href={place("ramps", ramp.id)}>
                          {ramp.id}
                        </Link>
                      ))}
                  </div>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </Card>
    </>
  );
}
