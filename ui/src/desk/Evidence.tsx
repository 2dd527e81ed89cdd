import { Flag } from "lucide-react";
import { useState } from "react";
import { Card, Missing, Time, ZoneName } from "../design";
import { useZone } from "../frame/preferences";
import { plural } from "../lib/numbers";
import { formatSpan, formatTime } from "../lib/time";
import { useDesk } from "./desk";
import { Country } from "./parts";
import type { Exhibit, File } from "./types";

/** So many events are shown before the first that contributed, until the rest is asked for. */
const leadIn = 3;

export function Evidence({ file: { evidence, full } }: { file: File }) {
  const desk = useDesk();
  const zone = useZone();
  const [whole, setWhole] = useState(false);
  const { countries, terminals, columns, event } = desk.evidence;
  const hidden = whole ? 0 : Math.max(0, evidence.findIndex(({ patterns }) => patterns) - leadIn);
  const dayOf = ({ time }: Exhibit) => formatTime(Date.parse(time), zone, "day");
  const days = [
    ...Map.groupBy(
      evidence.slice(hidden).map((e, i) => ({ ...e, index: hidden + i })),
      dayOf,
    ),
  ];
  const width = 5 + Number(countries) + Number(terminals) + columns.length;
  const actions = (
    <>
      {hidden > 0 && (
        <button type="button" className="desk-more" onClick={() => setWhole(true)}>
          Show {hidden} earlier
        </button>
      )}
      <span className="row faint small">
        <Flag className="bad" aria-hidden /> contributed to an alert
      </span>
    </>
  );
  const footer = full && `The case is full, and now copies only the ${event} events that contribute to an alert.`;
  return (
    <Card
      title="Evidence"
      note={plural(evidence.length, `${event} event`)}
      actions={actions}
      footer={footer}
      className="desk-evidence"
      flush
    >
      <div className="desk-scroll" tabIndex={0} role="group" aria-label="Timeline">
        <table className="table">
          <thead>
            <tr>
              <th>
                <span className="unseen">Contributed</span>
              </th>
              <th>
                Time, <ZoneName />
              </th>
              <th className="right">Gap</th>
              <th className="right">Amount</th>
              {countries && <th>Country</th>}
              {terminals && <th>Terminal</th>}
              {columns.map(({ name, title }) => (
                <th key={name}>{title}</th>
              ))}
              <th>Id</th>
            </tr>
          </thead>
          {days.map(([day, events]) => (
            <tbody key={day}>
              <tr className="desk-day">
                <td />
                <th colSpan={width - 1} scope="rowgroup" className="number">
                  {day}
                </th>
              </tr>
              {events.map((e) => (
                <Line key={e.index} e={e} before={evidence[e.index - 1]} />
              ))}
            </tbody>
          ))}
        </table>
      </div>
    </Card>
  );
}

function Line({ e, before }: { e: Exhibit; before?: Exhibit }) {
  const desk = useDesk();
  const { countries, terminals, columns } = desk.evidence;
  const mark = e.patterns && `Contributed to ${e.patterns.map((name) => desk.pattern(name).title).join(" and ")}`;
  return (
    <tr className={mark && "desk-flagged"}>
      <td>
        <span className="desk-dot" role={mark && "img"} aria-label={mark} title={mark}>
          {mark && <Flag aria-hidden />}
        </span>
      </td>
      <td>
        <Time at={e.time} precision="clock" bare />
      </td>
      <td className="right faint">{before && `+${formatSpan(Date.parse(e.time) - Date.parse(before.time))}`}</td>
      <td className="right desk-amount">{e.amount === undefined ? <Missing /> : desk.money(e.amount)}</td>
      {countries && (
        <td>
          <Country code={e.country} />
        </td>
      )}
      {terminals && <td className="mono">{e.terminal ?? <Missing />}</td>}
      {columns.map(({ name, labels, otherwise }) => {
        const value = e.details[name];
        return (
          <td key={name} title={value}>
            {value === undefined ? <Missing /> : Object.hasOwn(labels, value) ? labels[value] : (otherwise ?? value)}
          </td>
        );
      })}
      <td className="mono faint">{e.id ?? <Missing />}</td>
    </tr>
  );
}
