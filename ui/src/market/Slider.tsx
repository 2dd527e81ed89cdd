import { keepPreviousData } from "@tanstack/react-query";
import { Pause, Play, Radio } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { useApi } from "../api/client";
import { Button, Card, Select, Swatch, Time } from "../design";
import { useZone } from "../frame/preferences";
import { useHotkey } from "../lib/hotkey";
import { formatTime, zoneName } from "../lib/time";
import type { GraphFacts, Span } from "./graphs";

const hour = 3_600_000;
export const lengths = [
  { millis: hour, label: "Last hour" },
  { millis: 6 * hour, label: "Last 6 hours" },
  { millis: 24 * hour, label: "Last day" },
  { millis: Infinity, label: "All that is kept" },
] as const;

interface Activity {
  step: number;
  steps: { from: string; added: number; removed: number }[];
}

interface Props {
  graph: GraphFacts;
  route: string;
  span: Span;
  length: number;
  onLength: (millis: number) => void;
  /** Without a time the page follows the latest. */
  at?: number;
  onMove: (at?: number) => void;
}

export function Slider({ graph, route, span, length, onLength, at, onMove }: Props) {
  const zone = useZone();
  const query = { from: span.from, to: span.to + 1 };
  const activity = useApi<Activity>(`${route}/activity`, { query, placeholderData: keepPreviousData, gcTime: 0 }).data;
  const [playing, setPlaying] = useState(false);
  const moveTo = (time: number) => {
    onMove(time < span.to ? time : undefined);
    if (time >= span.to) setPlaying(false);
  };
  const toggle = () => {
    if (!playing && at === undefined) onMove(span.from);
    setPlaying(!playing);
  };
  const advance = useEffectEvent(() => moveTo((at ?? span.to) + (activity?.step ?? graph.slide)));
  useEffect(() => {
    const timer = playing ? setInterval(advance, 350) : undefined;
    return () => clearInterval(timer);
  }, [playing]);
  useHotkey("p", toggle);

  // Windows are counted back from the latest, so that the slider's right end is exactly that.
  const windows = Math.ceil((span.to - span.from) / graph.slide);
  const shown = at ?? span.to;
  return (
    <Card className="market-slider" flush>
      <div className="row">
        <Button icon={playing ? Pause : Play} label={playing ? "Pause" : "Play the past"} onClick={toggle} />
        <strong className="market-time">
          <Time at={shown} />
        </strong>
        <span className="row push faint small market-key">
          <Swatch color="var(--series-3)" /> Edges added
          <Swatch color="var(--series-2)" /> Removed
        </span>
        <Select aria-label="Time covered" value={length} onChange={(event) => onLength(Number(event.target.value))}>
          {lengths.map(({ millis, label }) => (
            <option key={millis} value={millis}>
              {label}
            </option>
          ))}
        </Select>
        <Button icon={Radio} variant={at === undefined ? undefined : "primary"} disabled={at === undefined} onClick={() => moveTo(span.to)}>
          Latest
        </Button>
      </div>
      <div className="market-track">
        {activity && <Changes activity={activity} span={span} />}
        <input
          type="range"
          aria-label="Time"
          aria-valuetext={`${formatTime(shown, zone)} ${zoneName(shown, zone)}`}
          min={-windows}
          max={0}
          value={Math.round((shown - span.to) / graph.slide)}
          onChange={(event) => moveTo(Math.max(span.from, span.to + event.target.valueAsNumber * graph.slide))}
        />
      </div>
      <div className="row faint small">
        <Time at={span.from} precision={span.to - span.from > 24 * hour ? "minute" : "clock"} bare />
        <span className="push">
          <Time at={span.to} precision={span.to - span.from > 24 * hour ? "minute" : "clock"} bare />
        </span>
      </div>
    </Card>
  );
}

/** Bars above and below the slider's track. Their heights are roots, since one burst would flatten all the others. */
function Changes({ activity: { step, steps }, span }: { activity: Activity; span: Span }) {
  // A graph's first step adds all its edges.
  const most = Math.max(1, ...steps.slice(1).flatMap(({ added, removed }) => [added, removed]));
  const length = Math.max(step, span.to - span.from);
  const width = Math.min(8, (700 * step) / length);
  const bars = (count: "added" | "removed", up: number) =>
    steps
      .map((one) => {
        const x = (1000 * (Date.parse(one.from) - span.from)) / length - width / 2;
        return `M${x} ${up * 2}v${up * 20 * Math.sqrt(Math.min(1, one[count] / most))}h${width}V${up * 2}z`;
      })
      .join("");
  return (
    <svg viewBox="0 -22 1000 44" preserveAspectRatio="none" aria-hidden>
      <path d={bars("added", -1)} fill="var(--series-3)" />
      <path d={bars("removed", 1)} fill="var(--series-2)" />
    </svg>
  );
}
