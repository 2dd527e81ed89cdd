import { useMemo, useState } from "react";
import { messageOf } from "../api/client";
import type { FlatEvent } from "../api/types";
import { Chart, type ChartOption } from "../charts/Chart";
import { Badge, Notice, Stat, Swatch, Time } from "../design";
import { EventSummary, Value } from "../events/values";
import { useZone } from "../frame/preferences";
import type { Json } from "../lib/json";
import { formatCount } from "../lib/numbers";
import { formatSpan, formatTime } from "../lib/time";

type Counts = Record<"added" | "removed" | "changed" | "unchanged", number>;
type Totals = Counts & { moved: number };

interface Example {
  kind: "added" | "removed" | "changed" | "moved";
  time: string;
  before?: FlatEvent;
  after?: FlatEvent;
  differences?: { attribute: string; before?: Json; after?: Json }[];
}

export interface Result extends Totals {
  from?: string;
  to?: string;
  version: number;
  warm: boolean;
  complete: boolean;
  warnings: string[];
  rules: (Totals & { name: string; before: number; after: number; examples: Example[] })[];
  timeline: { step: number; buckets: (Counts & { time: string })[] };
}

const kinds = {
  added: { label: "Gained", tone: "good", color: "var(--series-3)" },
  removed: { label: "Lost", tone: "bad", color: "var(--series-2)" },
  changed: { label: "Changed", tone: "warn", color: "var(--series-1)" },
  moved: { label: "Moved", tone: "neutral", color: "" },
} as const;

const charted = ["added", "removed", "changed"] as const;
const differs = (counts: Counts) => charted.some((kind) => counts[kind] > 0);
const signed = (sign: string, count: number) => (count > 0 ? sign + formatCount(count) : "0");

/** The server counts an alert that only comes sooner or later as one added and one removed. */
const figures = ({ added, removed, changed, moved }: Totals) => ({
  Gained: signed("+", added - moved),
  Lost: signed("−", removed - moved),
  Moved: formatCount(moved),
  Changed: formatCount(changed),
});

const headingsFor = ({ moved, changed }: Totals) =>
  (["Gained", "Lost", "Moved", "Changed"] as const).filter((heading) =>
    heading === "Moved" ? moved > 0 : heading !== "Changed" || changed > 0 || moved === 0,
  );

const withMoves = { added: "Gained or moved to", removed: "Lost or moved from", changed: "Changed" };

function Differences({ timeline: { step, buckets }, moved }: Result) {
  const zone = useZone();
  const option = useMemo((): ChartOption => {
    const times = buckets.map(({ time }) => formatTime(Date.parse(time), zone, step < 60_000 ? "second" : "minute"));
    const tick = (time: string) => (step >= 86_400_000 ? time.slice(0, 10) : time.slice(step * buckets.length > 86_400_000 ? 5 : 11));
    return {
      tooltip: { trigger: "axis", axisPointer: { type: "shadow" } },
      xAxis: { type: "category", data: times, axisLabel: { formatter: tick } },
      yAxis: { type: "value", minInterval: 1, splitNumber: 3 },
      series: charted.map((kind) => ({
        type: "bar",
        name: moved > 0 ? withMoves[kind] : kinds[kind].label,
        color: kinds[kind].color,
        stack: "all",
        barMaxWidth: 24,
        data: buckets.map((bucket) => (kind === "removed" ? -bucket[kind] : bucket[kind])),
      })),
    };
  }, [buckets, step, moved, zone]);
  return (
    <div className="stack tight">
      <div className="row small soft">
        {charted.map((kind) => (
          <span key={kind} className="row studio-legend">
            <Swatch color={kinds[kind].color} /> {moved > 0 ? withMoves[kind] : kinds[kind].label}
          </span>
        ))}
        <span className="faint push">per {formatSpan(step)}</span>
      </div>
      <Chart
        label="Alerts gained and changed above the line, and lost below it, over time"
        height="clamp(120px, 17vh, 220px)"
        option={option}
      />
    </div>
  );
}

function ExampleRow({ example: { kind, time, before, after, differences } }: { example: Example }) {
  const event = (after ?? before)!;
  return (
    <li>
      <div className="row">
        <Badge tone={kinds[kind].tone}>{kinds[kind].label}</Badge>
        <strong className="clip">{event.Name}</strong>
        <span className="push small soft">
          <Time at={time} bare />
        </span>
      </div>
      <EventSummary event={event} wrap />
      {differences?.map(({ attribute, ...sides }) => (
        <p key={attribute} className="soft">
          <code>{attribute}</code> was <Value type={event.Name} name={attribute} value={sides.before} brief />, is{" "}
          <Value type={event.Name} name={attribute} value={sides.after} brief />
        </p>
      ))}
    </li>
  );
}

/** A backtest's answer. */
export function Findings({ result }: { result: Result }) {
  const [picked, setPicked] = useState<string>();
  const rules = result.rules.toSorted((a, b) => Number(differs(b)) - Number(differs(a)));
  const headings = headingsFor(result);
  const shown = rules.find(({ name }) => name === picked) ?? rules.find(differs);
  return (
    <>
      <dl className="stats">
        {headings.map((heading) => (
          <Stat key={heading} label={heading} value={figures(result)[heading]} />
        ))}
        <Stat label="Unchanged" value={formatCount(result.unchanged)} />
      </dl>
      <div className="studio-pad stack">
        <p className="soft small">
          Against version {result.version}, over {formatSpan(Date.parse(result.to!) - Date.parse(result.from!))}:{" "}
          <Time at={result.from} bare /> to <Time at={result.to} />.
          {result.moved > 0 && " A moved alert is about the same key, but comes sooner or later."}
        </p>
        {!result.complete && (
          <Notice tone="warn">The time limit ended the replay early, so only this range is covered. Try a shorter one.</Notice>
        )}
        {differs(result) ? <Differences {...result} /> : <Notice>The draft gives exactly the same alerts in this range.</Notice>}
        {result.warnings.length > 0 && <Notice tone="warn">{result.warnings.map(messageOf).join(" ")}</Notice>}
      </div>
      <table className="table studio-counts" aria-label="By rule">
        <thead>
          <tr>
            <th>Rule</th>
            {["Now", "Draft", ...headings].map((heading) => (
              <th key={heading} className="right">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rules.map((rule) => (
            <tr key={rule.name} className={differs(rule) ? undefined : "faint"}>
              <td className="clip" title={rule.name}>
                {differs(rule) ? (
                  <button type="button" className="studio-link" aria-pressed={rule === shown} onClick={() => setPicked(rule.name)}>
                    {rule.name}
                  </button>
                ) : (
                  rule.name
                )}
              </td>
              {[formatCount(rule.before), formatCount(rule.after), ...headings.map((heading) => figures(rule)[heading])].map((count, i) => (
                <td key={i} className={count === "0" ? "right faint" : "right"}>
                  {count}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {shown && (
        <div className="studio-pad stack tight">
          <h2>Examples from {shown.name}</h2>
          <ul className="studio-examples" aria-label="Examples">
            {shown.examples.map((example, i) => (
              <ExampleRow key={i} example={example} />
            ))}
          </ul>
        </div>
      )}
    </>
  );
}
