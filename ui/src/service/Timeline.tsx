import { CircleCheck, History, Lightbulb, OctagonAlert, SlidersHorizontal, TrendingUp } from "lucide-react";
import { useState } from "react";
import { Badge, Card, Empty, Segmented, Time } from "../design";
import { timeOf } from "./readings";
import type { Entry } from "./types";

const kinds = {
  action: { label: "Action", tone: "warn", icon: SlidersHorizontal },
  advice: { label: "Advice", tone: "accent", icon: Lightbulb },
  breach: { label: "Breach", tone: "bad", icon: OctagonAlert },
  recovery: { label: "Recovery", tone: "good", icon: CircleCheck },
  alarm: { label: "Alarm", tone: "neutral", icon: TrendingUp },
} as const;

const filters = [
  { value: "all", label: "All" },
  { value: "action", label: "Actions" },
] as const;

const datedAfter = 3_600_000;

export function Timeline({ entries, now, onPoint }: { entries: Entry[]; now: number; onPoint: (time?: number) => void }) {
  const [filter, setFilter] = useState<(typeof filters)[number]["value"]>("all");
  const shown = entries.filter(({ kind }) => filter === "all" || kind === filter);
  return (
    <Card
      title="Timeline"
      actions={entries.length > 0 && <Segmented label="Entries" value={filter} options={filters} onChange={setFilter} />}
      flush
      className="service-timeline"
    >
      {shown.length === 0 ? (
        <Empty icon={History} title={filter === "all" ? "Nothing has happened" : "No dial has been turned"}>
          Each action, breach and alarm will be here, with its reason.
        </Empty>
      ) : (
        <ol tabIndex={0} aria-label="Newest first" onPointerLeave={() => onPoint()}>
          {shown.map((entry) => {
            const { label, tone, icon } = kinds[entry.kind];
            return (
              <li key={`${entry.time} ${entry.what}`} onPointerEnter={() => onPoint(timeOf(entry))}>
                <div className="row small">
                  <Badge tone={tone} icon={icon}>
                    {label}
                  </Badge>
                  <span className="faint clip grow" title={entry.actor}>
                    by {entry.actor}
                  </span>
                  <Time at={entry.time} precision={now - timeOf(entry) < datedAfter ? "clock" : "second"} />
                </div>
                <strong>{entry.what}</strong>
                {entry.why && <p className="soft">{entry.why}</p>}
              </li>
            );
          })}
        </ol>
      )}
    </Card>
  );
}
