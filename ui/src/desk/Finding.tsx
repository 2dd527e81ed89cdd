import { ArrowUpRight } from "lucide-react";
import { useState, type CSSProperties } from "react";
import { Link } from "wouter";
import { useTypes } from "../api/networks";
import { Card, Notice, Select, Time } from "../design";
import { useZone } from "../frame/preferences";
import { queryString } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";
import { formatSpan, formatTime } from "../lib/time";
import { percent, useDesk, type Desk } from "./desk";
import { PatternName } from "./parts";
import { daysToExpiry, pictures, spanOf } from "./pictures";
import type { Detection, Exhibit, File } from "./types";

/** What one pattern found: its surest alert, or another that the analyst picks. */
export function Finding({ file, pattern }: { file: File; pattern: string }) {
  const desk = useDesk();
  const zone = useZone();
  const catalog = useTypes();
  const description = catalog.type(pattern)?.description;
  const [rule, ...otherRules] = catalog.sources(pattern);
  const [cursor, setCursor] = useState<number>();
  const alerts = file.detections.filter((d) => d.pattern === pattern);
  const shown = alerts.find((d) => d.cursor === cursor) ?? alerts.toSorted((a, b) => b.certainty - a.certainty)[0];
  if (!shown) return null;
  const { title, sentence, view } = desk.pattern(pattern);
  const events = shown.evidence.flatMap((index) => file.evidence[index] ?? []);
  const Picture = pictures[view];

  const choice = alerts.length > 1 && (
    <Select aria-label={`Alert of ${title}`} value={shown.cursor} onChange={(event) => setCursor(Number(event.target.value))}>
      {alerts.map((d, index) => (
        <option key={d.cursor} value={d.cursor}>
          {alerts.length - index} of {alerts.length} · {formatTime(Date.parse(d.time), zone, "clock")}
        </option>
      ))}
    </Select>
  );
  const footer = (
    <>
      <span className="clip">
        Raised <Time at={shown.time} />
      </span>
      <Link href={desk.path("alerts", shown.cursor)} className="row push desk-why">
        Why it fired <ArrowUpRight aria-hidden />
      </Link>
      {rule && otherRules.length === 0 && (
        <Link href={desk.path("studio") + queryString({ rule: rule.name })} className="row desk-why">
          Open the rule <ArrowUpRight aria-hidden />
        </Link>
      )}
    </>
  );
  return (
    <Card title={<PatternName name={pattern} />} note={`${percent(shown.certainty)} certain`} actions={choice} footer={footer}>
      <div className="desk-finding" style={{ "--pattern": desk.color(pattern) } as CSSProperties}>
        <p className="desk-sentence">
          {sentence && shown.missing === 0 ? <Sentence text={sentence} detection={shown} events={events} /> : (description ?? title)}
        </p>
        {shown.missing > 0 && (
          <Notice tone="warn">
            The case lacks {formatCount(shown.missing)} of the {plural(shown.missing + events.length, "event")} behind this alert, so the
            amount at risk may be higher.
          </Notice>
        )}
        {Picture && events.length > 0 && <Picture events={events} />}
      </div>
    </Card>
  );
}

function Sentence({ text, detection, events }: { text: string; detection: Detection; events: Exhibit[] }) {
  const values = new Map(Object.entries({ ...detection.values, ...placeholders(useDesk(), events) }));
  return text
    .split(/\{([^{}]*)\}/)
    .map((part, index) => (index % 2 === 0 ? part : <strong key={index}>{values.get(part) ?? "(unknown)"}</strong>));
}

function placeholders(desk: Desk, events: Exhibit[]) {
  const of = (end: string, e?: Exhibit) => ({
    [`${end}.amount`]: e?.amount === undefined ? undefined : desk.money(e.amount),
    [`${end}.country`]: e?.country && desk.country(e.country).name,
    [`${end}.terminal`]: e?.terminal,
  });
  const days = daysToExpiry(events.at(-1));
  return {
    ...of("first", events[0]),
    ...of("last", events.at(-1)),
    count: formatCount(events.length),
    total: desk.money(events.reduce((total, { amount = 0 }) => total + amount, 0)),
    span: formatSpan(spanOf(events)),
    toExpiry: days === undefined ? undefined : days === 0 ? "on" : `${plural(Math.abs(days), "day")} ${days > 0 ? "before" : "after"}`,
  };
}
