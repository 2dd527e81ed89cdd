import { CircleCheck, CircleDashed, Hand, Radar, TriangleAlert, Unplug } from "lucide-react";
import { Badge, Time, type Tone } from "../design";
import { useZone } from "../frame/preferences";
import { formatCount } from "../lib/numbers";
import { formatTime } from "../lib/time";
import { greenSeconds, type Limits, type RampState, type Reason } from "./events";
import type { Stage } from "./episodes";

export const whole = (value: number) => formatCount(Math.round(value));

export const describeRate = (rate: number) => `${whole(rate)} veh/h (${whole(greenSeconds(rate))} s green)`;

/** "08:15", in the zone that the user chose. */
export function useClock() {
  const zone = useZone();
  return (time: number) => formatTime(time, zone, "clock").slice(0, 5);
}

const stages = {
  forecast: { tone: "warn", icon: Radar, label: "Forecast" },
  confirmed: { tone: "bad", icon: TriangleAlert, label: "Confirmed" },
  cleared: { tone: "good", icon: CircleCheck, label: "Cleared" },
  lapsed: { tone: "neutral", icon: CircleDashed, label: "Did not come" },
} as const;

export function StageBadge({ stage }: { stage: Stage }) {
  const { label, ...look } = stages[stage];
  return <Badge {...look}>{label}</Badge>;
}

const reasons: Record<Reason, [Tone, string]> = {
  off: ["neutral", "All green"],
  density: ["accent", "Metering"],
  coordination: ["accent", "Holding"],
  queue: ["warn", "Queue relief"],
  operator: ["warn", "Limited"],
  fallback: ["bad", "Fallback"],
};

/** Who sets a ramp's rate: an operator, or else the rule for some reason. */
export function ControlBadge({ state, limits }: { state?: RampState; limits?: Limits }) {
  if (limits && limits.controlType !== "auto")
    return (
      <Badge tone="warn" icon={Hand}>
        {limits.controlType === "full" ? "Fixed" : "Limited"}
      </Badge>
    );
  if (!state) return <Badge>No data</Badge>;
  const [tone, label] = state.reason === "operator" ? ["neutral" as const, "Automatic"] : reasons[state.reason];
  return (
    <Badge tone={tone} icon={state.fallback ? Unplug : undefined}>
      {label}
    </Badge>
  );
}

export function LimitsText({ limits: { controlType, lowerLimit, upperLimit, limitedUntil } }: { limits: Limits }) {
  if (controlType === "auto") return "Automatic, with no limits";
  const bounds = [
    lowerLimit != null && `at least ${describeRate(lowerLimit)}`,
    upperLimit != null && `at most ${describeRate(upperLimit)}`,
  ];
  const text = controlType === "full" ? `fixed at ${describeRate(upperLimit ?? 0)}` : bounds.filter(Boolean).join(" and ");
  return (
    <>
      {text.charAt(0).toUpperCase() + text.slice(1)}
      {limitedUntil && (
        <>
          , until <Time at={limitedUntil} precision="clock" />
        </>
      )}
    </>
  );
}

/** Names the lines of a chart. */
export function Legend({ entries }: { entries: { name: string; color: string; dashed?: boolean; dots?: boolean }[] }) {
  return (
    <div className="road-legend">
      {entries.map(({ name, color, dashed, dots }) => (
        <span key={name}>
          <i className={dots ? "dot" : dashed ? "dashed" : undefined} style={{ color }} />
          {name}
        </span>
      ))}
    </div>
  );
}
