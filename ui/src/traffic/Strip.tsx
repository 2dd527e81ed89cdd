import { Link } from "wouter";
import { Card, Missing } from "../design";
import { useDark } from "../frame/preferences";
import { classes } from "../lib/classes";
import { formatSpan } from "../lib/time";
import { useDay, usePlace } from "./day";
import { minutes } from "./events";
import { ControlBadge, whole } from "./parts";
import { along, percent, type Ramp, type Section } from "./road";
import { colorOf, severity, valueOf } from "./scale";

function Stretch({ section }: { section: Section }) {
  const day = useDay();
  const dark = useDark();
  const minute = day.last(minutes, ({ sensorId }) => sensorId === section.sensorId);
  const speed = minute && day.isFresh(minute) ? valueOf("speed", minute, section) : undefined;
  const left = along(day.road, section.km);
  const label = `km ${section.km}, loop ${section.sensorId}: ${speed === undefined ? "no speed" : `${whole(speed)} km/h`}`;
  return (
    <div
      className="stretch"
      role="img"
      aria-label={label}
      title={label}
      style={{ left: percent(left), width: percent(along(day.road, section.km + section.lengthKm) - left) }}
    >
      <span className="number">{speed === undefined ? "—" : whole(speed)}</span>
      <i
        className={classes(speed === undefined && "unknown")}
        style={speed === undefined ? undefined : { background: colorOf(severity("speed", speed, section), dark) }}
      />
    </div>
  );
}

function RampTile({ ramp }: { ramp: Ramp }) {
  const day = useDay();
  const state = day.state(ramp);
  const share = state ? state.queueLength / state.maxQueueLength : 0;
  return (
    <Link href={usePlace()("ramps", ramp.id)} className="ramp-tile">
      <strong className="clip" title={ramp.id}>
        {ramp.id}
      </strong>
      <span>
        <span className="ramp-rate number">{state ? whole(state.rate) : <Missing />}</span> <span className="faint small">veh/h</span>
      </span>
      <span className="queue-bar" aria-hidden>
        <i className={classes(share >= 0.95 && "full")} style={{ width: percent(Math.min(1, share)) }} />
      </span>
      <span className="faint small number clip">
        {state && !day.isFresh(state) ? (
          <span className="warn">{formatSpan(day.at - state.at)} old</span>
        ) : (
          `Queue ${state ? whole(state.queueLength) : "—"}/${whole(ramp.storage)}`
        )}
      </span>
      <ControlBadge state={state} limits={day.limits(ramp)} />
      {state?.holdingFor && <span className="unseen">Holds traffic for {state.holdingFor}</span>}
    </Link>
  );
}

/** The road to scale, and below it a tile for each ramp, joined to where it merges. */
export function Strip() {
  const day = useDay();
  const { road } = day;
  const middle = (position: number, shift = 0) => percent((position + 0.5 + shift) / road.ramps.length);
  const holds = road.ramps.flatMap((ramp, from) => {
    const asker = day.state(ramp)?.holdingFor;
    const to = road.ramps.findIndex(({ id, location }) => asker === id || asker === location);
    return to < 0 ? [] : [{ from, to, shift: Math.sign(to - from) * 0.08 }];
  });
  return (
    <Card
      title="Corridor"
      note={`Speeds in km/h over ${(road.end - road.start).toFixed(1)} km, to scale. Traffic runs to the right; an arrow means “holds traffic for”.`}
    >
      <div className="strip-scroller">
        <div className="strip" style={{ minWidth: road.ramps.length * 92 }}>
          <div className="stretches">
            {road.sections.map((section) => (
              <Stretch key={section.sensorId} section={section} />
            ))}
          </div>
          <svg className="strip-lines" aria-hidden>
            <marker id="hold-arrow" viewBox="0 0 8 8" refX="6" refY="4" markerWidth="5" markerHeight="5" orient="auto">
              <path d="M0 0 8 4 0 8z" />
            </marker>
            {road.ramps.map(
              ({ id, km }, position) =>
                km !== undefined && (
                  <g key={id}>
                    <line x1={percent(along(road, km))} y1="0" x2={middle(position)} y2="30" />
                    <line x1={middle(position)} y1="30" x2={middle(position)} y2="48" />
                    <circle cx={percent(along(road, km))} cy="0" r="3.5" />
                  </g>
                ),
            )}
            {holds.map(({ from, to, shift }) => (
              <line key={from} className="hold" x1={middle(from, shift)} y1="39" x2={middle(to, -shift)} y2="39" />
            ))}
          </svg>
          <div className="ramp-tiles">
            {road.ramps.map((ramp) => (
              <RampTile key={ramp.id} ramp={ramp} />
            ))}
          </div>
        </div>
      </div>
    </Card>
  );
}
