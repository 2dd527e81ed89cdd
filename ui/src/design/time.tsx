import { useEffect, useState } from "react";
import { useZone } from "../frame/preferences";
import { formatSpan, formatTime, zoneName, type Precision } from "../lib/time";
import { Missing } from "./surfaces";

/** A time in the zone that the user chose. Leave out the zone's name only where a heading gives it. */
export function Time({
  at,
  precision = "second",
  bare,
}: {
  at: string | number | null | undefined;
  precision?: Precision;
  bare?: boolean;
}) {
  const zone = useZone();
  const date = new Date(at ?? NaN);
  const time = date.getTime();
  if (Number.isNaN(time)) return <Missing />;
  const [clock, day] = formatTime(time, zone, precision).split(" ").reverse();
  return (
    <time className="number" dateTime={date.toISOString()} title={date.toISOString()}>
      {day && <span className="day">{day} </span>}
      {clock}
      {!bare && <span className="faint"> {zoneName(time, zone)}</span>}
    </time>
  );
}

/** For the heading of a column of bare times. */
export const ZoneName = () => zoneName(undefined, useZone());

/** How long ago something was, by the browser's clock. */
export function Age({ since }: { since: number }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return <span className="number">{formatSpan(Math.max(1, Math.round((now - since) / 1000)) * 1000)}</span>;
}
