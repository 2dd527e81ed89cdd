import { Link } from "wouter";
import type { Meter } from "../api/meter";
import { useNetwork, useTypes } from "../api/networks";
import { Card, Missing } from "../design";
import { networkPath, queryString } from "../lib/location";
import { formatCount, formatSeconds, formatShort } from "../lib/numbers";
import { ruleNumbers, total } from "./numbers";

export const rulePath = (network: string, rule: string) => networkPath(network) + queryString({ rule });

const Cell = ({ value, format = formatCount }: { value?: number; format?: (value: number) => string }) => (
  <td className={value ? "right" : "right faint"}>{value === undefined ? <Missing why="Not measured yet" /> : format(value)}</td>
);

export function RuleTable({ meter }: { meter: Meter }) {
  const network = useNetwork();
  const { rules } = useTypes().structure;
  const allSeconds = meter.status ? total(meter.status, "seconds") : 0;
  return (
    <Card title="Rules" note="Counts run from the server’s start" flush>
      <table className="table overview-rules">
        <thead>
          <tr>
            <th>Rule</th>
            <th>Kind</th>
            {["Events/s", "Events", "Derived", "Open", "Failures", "Per event"].map((name) => (
              <th key={name} className="right">
                {name}
              </th>
            ))}
            <th>Share of the time</th>
          </tr>
        </thead>
        <tbody>
          {rules.map(({ name, kind }) => {
            const { status, input, cost } = ruleNumbers(meter, name);
            const share = status && allSeconds > 0 ? (100 * status.seconds) / allSeconds : undefined;
            return (
              <tr key={name}>
                <td className="clip">
                  <Link href={rulePath(network.name, name)} replace>
                    {name}
                  </Link>
                </td>
                <td className="soft">{kind}</td>
                <Cell value={input.now} format={formatShort} />
                <Cell value={status?.events} />
                <Cell value={status?.derived} />
                <Cell value={status?.windows} />
                {status?.failures ? (
                  <td className="right bad">
                    <strong>{formatCount(status.failures)}</strong>
                  </td>
                ) : (
                  <Cell value={status?.failures} />
                )}
                <Cell value={cost} format={formatSeconds} />
                <td>
                  {share === undefined ? (
                    <Missing why="Not measured yet" />
                  ) : (
                    <span className="row number">
                      <span className="share">
                        <i style={{ width: `${share}%` }} />
                      </span>
                      {Math.round(share)}%
                    </span>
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
