import type { ComponentType } from "react";
import { Missing, Time } from "../design";
import { classes } from "../lib/classes";
import { plural } from "../lib/numbers";
import { formatSpan } from "../lib/time";
import { useDesk } from "./desk";
import { Country } from "./parts";
import type { Exhibit, Pattern } from "./types";

/** The events behind one alert, oldest first. There is at least one. */
interface Props {
  events: Exhibit[];
}

export const spanOf = (events: Exhibit[]) => Date.parse(events.at(-1)?.time ?? "") - Date.parse(events[0]?.time ?? "") || 0;

const day = 86_400_000;
// An expiry date is the same day everywhere, so days are those of UTC.
const dayOf = (time: string) => Math.floor(Date.parse(time) / day);

export const daysToExpiry = (e?: Exhibit) => (e?.expiry === undefined ? undefined : dayOf(e.expiry) - dayOf(e.time));

const mostSteps = 8;

function Steps({ events }: Props) {
  const desk = useDesk();
  const shown = events.slice(-mostSteps);
  const top = Math.max(...shown.map(({ amount = 0 }) => amount));
  return (
    <ol className="desk-steps" aria-label="Amounts">
      {events.length > shown.length && <li className="faint small">{events.length - shown.length} earlier</li>}
      {shown.map(({ amount, time }, index) => (
        <li key={index}>
          <strong className="number small">{amount === undefined ? <Missing /> : desk.money(amount)}</strong>
          <i style={{ height: 2 + 86 * Math.max(0, (amount ?? 0) / top || 0) }} />
          <span className="faint small">
            <Time at={time} precision="clock" bare />
          </span>
        </li>
      ))}
    </ol>
  );
}

function Place({ e }: { e: Exhibit }) {
  const desk = useDesk();
  return (
    <div className="desk-place">
      <span className="desk-letters" aria-hidden>
        {(e.country && desk.country(e.country).letters) ?? "?"}
      </span>
      <strong className="clip">
        <Country code={e.country} />
      </strong>
      <span className="faint small number clip">
        <Time at={e.time} precision="clock" bare />
        {e.amount !== undefined && ` · ${desk.money(e.amount)}`}
      </span>
    </div>
  );
}

const Places = ({ events }: Props) => (
  <div className="desk-places">
    <Place e={events[0]!} />
    {events.length > 1 && (
      <>
        <div className="desk-leap">
          <span className="number">{formatSpan(spanOf(events))}</span>
        </div>
        <Place e={events.at(-1)!} />
      </>
    )}
  </div>
);

const calendarDays = 9;
const dayName = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

function Expiry({ events }: Props) {
  const last = events.at(-1)!;
  const days = daysToExpiry(last);
  if (days === undefined) return null;
  const expiry = dayOf(last.expiry!);
  const [from, to] = [Math.min(expiry, expiry - days), Math.max(expiry, expiry - days)];
  const spare = calendarDays - (to - from + 1);
  // Where the two days lie too far apart, a gap stands for those between.
  const shown =
    spare >= 0
      ? Array.from({ length: calendarDays }, (_, i) => from - Math.ceil(spare / 2) + i)
      : [from - 1, from, from + 1, NaN, to - 1, to, to + 1];
  return (
    <ol
      className="desk-days"
      aria-label={days === 0 ? "On the day of expiry" : `${plural(Math.abs(days), "day")} ${days > 0 ? "to" : "past"} expiry`}
    >
      {shown.map((at) => {
        const uses = events.filter(({ time }) => dayOf(time) === at).length;
        return (
          <li key={at} className={classes(uses > 0 && "desk-used", at === expiry && "desk-expires", at > expiry && "desk-expired")}>
            <span className="small number">{Number.isNaN(at) ? "…" : dayName.format(at * day)}</span>
            <span className="desk-cell number">{uses > 0 && `${uses}×`}</span>
            <strong className="small">{at === expiry ? "Expires" : uses > 0 && "Used"}</strong>
          </li>
        );
      })}
    </ol>
  );
}

export const pictures: Record<Pattern["view"], ComponentType<Props> | undefined> = { None: undefined, Steps, Places, Expiry };
