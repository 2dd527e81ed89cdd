import { Link } from "wouter";
import { useNetwork } from "../api/networks";
import { Badge, Time, ZoneName } from "../design";
import { networkPath } from "../lib/location";
import { formatShort } from "../lib/numbers";
import type { Weighing } from "./events";

const share = (value: number) => `${formatShort(100 * value)}%`;

/** Each time that a ramp weighed asking the one upstream for help, newest first. The costs are weighted by the forecast's certainty. */
export function Weighings({ weighings, brief }: { weighings: Weighing[]; brief?: boolean }) {
  const { name } = useNetwork();
  const rows = weighings.toReversed().map((w) => ({
    ...w,
    saving: formatShort(w.forecastCertainty * w.travelSaving),
    cost: formatShort((1 - w.forecastCertainty) * w.waitingCost),
    when: (
      <Link href={networkPath(name, "alerts", w.Cursor)} title="Why it fired">
        <Time at={w.at} precision="clock" bare />
      </Link>
    ),
  }));
  if (brief)
    return rows.map((w) => (
      <p key={w.Cursor} className="soft small">
        {w.when} {w.coordinate ? "Asked" : "Did not ask"} {w.upstream} for help. At a certainty of {share(w.forecastCertainty)}, that should
        save {w.saving} vehicle hours, against {w.cost} of needless waiting.
      </p>
    ));
  return (
    <table className="table">
      <thead>
        <tr>
          <th>
            Time (<ZoneName />)
          </th>
          <th>Forecast</th>
          <th className="right">Certainty</th>
          <th className="right">Breaks even at</th>
          <th className="right">Expected saving</th>
          <th className="right">Expected needless wait</th>
          <th>Decision</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((w) => (
          <tr key={w.Cursor}>
            <td>{w.when}</td>
            <td>{w.cause}</td>
            <td className="right">{share(w.forecastCertainty)}</td>
            <td className="right">{share(w.breakEven)}</td>
            <td className="right">{w.saving} veh·h</td>
            <td className="right">{w.cost} veh·h</td>
            <td>{w.coordinate ? <Badge tone="accent">Ask {w.upstream}</Badge> : <Badge>Do not ask</Badge>}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
