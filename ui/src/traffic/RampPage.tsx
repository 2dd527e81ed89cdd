import { Hand } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useNetwork } from "../api/networks";
import { Button, Card, Notice, Select, Stat, Stats, Time } from "../design";
import { navigate, networkPath } from "../lib/location";
import { formatSpan } from "../lib/time";
import { useDay, usePlace } from "./day";
import { Diagram } from "./Diagram";
import { greenSeconds, type RampState } from "./events";
import { History, type Line } from "./History";
import { Override } from "./Override";
import { ControlBadge, LimitsText, whole } from "./parts";
import type { Ramp } from "./road";
import { Weighings } from "./Weighings";

function Charts({ ramp }: { ramp: Ramp }) {
  const events = useDay().of("RampState", ramp);
  const line = (name: string, series: number, value: Line<RampState>["value"], look: Partial<Line<RampState>> = {}) => ({
    name,
    color: `var(--series-${series})`,
    events,
    value,
    ...look,
  });
  return (
    <div className="road-charts">
      <History
        title="Density at the merge"
        unit="veh/km"
        lines={[
          line("Measured", 3, (s) => s.measuredDensity, { dots: true }),
          line("Estimated", 0, (s) => s.density),
          line("Target", 2, (s) => s.targetDensity, { dashed: true }),
        ]}
      />
      <History
        title="Rate"
        unit="veh/h"
        lines={[
          line("Measured flow", 3, (s) => s.passageFlow, { dots: true }),
          line("Commanded", 0, (s) => s.rate),
          line("Upper limit", 2, (s) => s.upperLimit, { dashed: true }),
          line("Lower limit", 1, (s) => s.lowerLimit, { dashed: true }),
        ]}
      />
      <History
        title="Queue"
        unit="vehicles"
        lines={[
          line("Estimated", 0, (s) => s.queueLength, { filled: true }),
          line("Storage", 2, (s) => s.maxQueueLength, { dashed: true }),
        ]}
      />
      <Diagram ramp={ramp} />
    </div>
  );
}

export function RampPage({ ramp }: { ramp: Ramp }) {
  const day = useDay();
  const place = usePlace();
  const { name } = useNetwork();
  const [overriding, setOverriding] = useState(false);
  const [state, limits] = [day.state(ramp), day.limits(ramp)];
  const weighings = day.of("CoordinationWeighed", ramp).filter(({ at }) => at <= day.at);
  return (
    <>
      <div className="toolbar">
        <Select aria-label="Ramp" value={ramp.id} onChange={(event) => navigate(place("ramps", event.target.value))}>
          {day.road.ramps.map(({ id }) => (
            <option key={id}>{id}</option>
          ))}
        </Select>
        <ControlBadge state={state} limits={limits} />
        <span className="soft grow">
          {limits && <LimitsText limits={limits} />}
          {limits && limits.controlType !== "auto" && ` — ${limits.operator ?? "an operator"}${limits.note ? `: ${limits.note}` : ""}`}
        </span>
        <Button
          variant="primary"
          icon={Hand}
          needs="operate"
          disabled={!day.isLive}
          title={day.isLive ? undefined : "Go live first"}
          onClick={() => setOverriding(true)}
        >
          Override
        </Button>
      </div>
      {state && (
        <Notice tone={state.fallback || !day.isFresh(state) ? "warn" : "neutral"}>
          <Time at={state.at} precision="clock" />
          {!day.isFresh(state) && `, ${formatSpan(day.at - state.at)} ago`}: {state.explanation}{" "}
          <Link href={networkPath(name, "alerts", state.Cursor)}>See the readings</Link>
        </Notice>
      )}
      <Stats>
        <Stat
          label="Rate"
          value={state && whole(state.rate)}
          unit="veh/h"
          note={state && `${whole(greenSeconds(state.rate))} s of green a minute`}
        />
        <Stat label="Measured flow" value={state && whole(state.passageFlow)} unit="veh/h" note="Past the signal" />
        <Stat
          label="Density"
          value={state && whole(state.density)}
          unit="veh/km"
          note={state && `The target is ${whole(state.targetDensity)}`}
        />
        <Stat
          label="Queue"
          value={state && whole(state.queueLength)}
          unit={`of ${whole(ramp.storage)}`}
          tone={state && state.queueLength >= 0.95 * ramp.storage ? "bad" : undefined}
          note={state?.holdingFor ? `Held for ${state.holdingFor}` : "Vehicles"}
        />
      </Stats>
      <Charts ramp={ramp} />
      <Card title="Coordination" note="Whether to ask the ramp upstream to hold traffic back" flush={weighings.length > 0}>
        {weighings.length > 0 ? (
          <Weighings weighings={weighings.slice(-10)} />
        ) : (
          <p className="faint">This ramp has weighed no forecast.</p>
        )}
      </Card>
      {overriding && <Override ramp={ramp} onClose={() => setOverriding(false)} />}
    </>
  );
}
