import { useEffect, useRef, useState, type PointerEvent } from "react";
import { Card, Segmented, ZoneName } from "../design";
import { useDark } from "../frame/preferences";
import { useQueryParams } from "../lib/location";
import { useDay, type Day } from "./day";
import { minutes } from "./events";
import { useClock, whole } from "./parts";
import { isOnRamp, isOpenAt, kindOf, stageAt } from "./episodes";
import { along, percent, type Section } from "./road";
import { colorOf, densest, gradient, severity, valueOf, type Quantity } from "./scale";

const quantities = [
  { value: "speed", label: "Speed" },
  { value: "density", label: "Density" },
] as const;

const canvasSize = { width: 1440, height: 720 };
const tickMillis = 30 * 60_000;

const across = (day: Day, time: number) => Math.max(0, Math.min(1, (time - day.start) / (day.end - day.start)));

/** Downstream is up, so a queue's tail grows downwards. */
function band({ road }: Day, { km, lengthKm }: Section) {
  const top = 1 - along(road, km + lengthKm);
  return { top, height: 1 - along(road, km) - top };
}

function paint(canvas: HTMLCanvasElement, day: Day, quantity: Quantity, dark: boolean) {
  const pen = canvas.getContext("2d")!;
  const sections = new Map(day.road.sections.map((section) => [section.sensorId, section]));
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (const minute of day.all(minutes)) {
    const section = sections.get(minute.sensorId ?? "");
    const value = section && valueOf(quantity, minute, section);
    if (!section || value === undefined) continue;
    const { top, height } = band(day, section);
    const [left, right] = [minute.at - day.road.periodMillis, minute.at].map((time) => Math.round(across(day, time) * canvas.width));
    pen.fillStyle = colorOf(severity(quantity, value, section), dark);
    pen.fillRect(left!, Math.floor(top * canvas.height), right! - left!, Math.ceil(height * canvas.height) + 1);
  }
}

function Overlay() {
  const day = useDay();
  return (
    <svg aria-hidden>
      {day.problems.map((problem) => {
        const section = day.road.sections.find(({ sensorId }) => sensorId === problem.sensorId);
        const { forecast, confirmed, incident, cleared = day.end } = problem;
        if (!section || isOnRamp(problem) || cleared < day.start) return null;
        const { top, height } = band(day, section);
        const box = (className: string, from: number, to: number) => (
          <rect
            className={className}
            x={percent(across(day, from))}
            width={percent(across(day, to) - across(day, from))}
            y={percent(top)}
            height={percent(height)}
          />
        );
        return (
          <g key={problem.number}>
            {forecast !== undefined && box("forecast", forecast, confirmed ?? cleared)}
            {confirmed !== undefined && box("confirmed", confirmed, cleared)}
            {incident !== undefined && incident >= day.start && (
              <svg x={percent(across(day, incident))} y={percent(top + height / 2)}>
                <path className="incident" d="M0 -7 7 6H-7z" />
              </svg>
            )}
          </g>
        );
      })}
      {!day.isLive && <line className="playhead" x1={percent(across(day, day.at))} x2={percent(across(day, day.at))} y1="0" y2="100%" />}
    </svg>
  );
}

function Readout({ x, y }: { x: number; y: number }) {
  const day = useDay();
  const clock = useClock();
  const time = day.start + x * (day.end - day.start);
  const km = day.road.start + (1 - y) * (day.road.end - day.road.start);
  const section = day.road.sections.findLast((candidate) => candidate.km <= km);
  const minute = day
    .all(minutes)
    .find(({ sensorId, at }) => sensorId === section?.sensorId && at >= time && at - day.road.periodMillis <= time);
  const problem = day.problems.find((found) => found.sensorId === section?.sensorId && isOpenAt(found, time));
  const row = (name: string, quantity: Quantity, unit: string) => {
    const value = minute && section && valueOf(quantity, minute, section);
    return (
      <div className="row">
        <span className="grow">{name}</span>
        <strong className="number">{value === undefined ? "—" : `${whole(value)} ${unit}`}</strong>
      </div>
    );
  };
  return (
    <div
      className="chart-tooltip"
      style={{ left: percent(x), top: percent(y), translate: `${x > 0.6 ? "calc(-100% - 12px)" : "12px"} ${y > 0.5 ? "-100%" : "0"}` }}
    >
      <div className="faint number">
        {clock(time)}, km {km.toFixed(1)}, loop {section?.sensorId}
      </div>
      {row("Speed", "speed", "km/h")}
      {row("Density", "density", "veh/km")}
      {problem && `${kindOf(problem)}, ${stageAt(problem, time)}`}
    </div>
  );
}

export function TimeSpace() {
  const day = useDay();
  const dark = useDark();
  const clock = useClock();
  const [query, setQuery] = useQueryParams();
  const quantity = query.get("show") === "density" ? "density" : "speed";
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointer, setPointer] = useState<{ x: number; y: number }>();
  useEffect(() => paint(canvas.current!, day, quantity, dark), [day, quantity, dark]);

  function point({ currentTarget, clientX, clientY }: PointerEvent) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    return { x: (clientX - left) / width, y: (clientY - top) / height };
  }
  const firstTick = Math.ceil(day.start / tickMillis);
  const ticks = Array.from({ length: Math.floor(day.end / tickMillis) - firstTick + 1 }, (_, i) => (firstTick + i) * tickMillis);
  return (
    <Card
      title="Time and space"
      className="time-space-card"
      actions={
        <Segmented
          label="Colour by"
          value={quantity}
          options={quantities}
          onChange={(show) => setQuery({ show: show === "speed" ? "" : show })}
        />
      }
    >
      <div className="time-space">
        <div className="places faint" aria-hidden>
          {day.road.ramps.map(
            ({ id, km }) =>
              km !== undefined && (
                <span key={id} className="clip" style={{ top: percent(1 - along(day.road, km)) }}>
                  {id} <span className="number">{km.toFixed(1)}</span>
                </span>
              ),
          )}
        </div>
        <div
          className="plot"
          role="img"
          aria-label={`The ${quantity} along the road from ${clock(day.start)} to ${clock(day.end)}. The slider above shows any minute’s values.`}
          onPointerMove={(event) => setPointer(point(event))}
          onPointerLeave={() => setPointer(undefined)}
          onPointerUp={(event) => setQuery({ at: Math.round(day.start + point(event).x * (day.end - day.start)) })}
        >
          <canvas ref={canvas} {...canvasSize} />
          <Overlay />
          {pointer && <Readout {...pointer} />}
        </div>
        <span className="faint axis-name">
          km, <ZoneName />
        </span>
        <div className="times faint number" aria-hidden>
          {ticks.map((time) => (
            <span key={time} style={{ left: percent(across(day, time)) }}>
              {clock(time)}
            </span>
          ))}
        </div>
      </div>
      <div className="road-legend">
        <span>
          {quantity === "speed" ? "Free speed" : "0"}
          <b style={{ background: gradient(dark) }} />
          {quantity === "speed" ? "standstill" : `${densest} veh/km`}
        </span>
        <span>
          <i className="box dashed" /> Forecast
        </span>
        <span>
          <i className="box" /> Congestion
        </span>
        <span>▲ Possible incident</span>
      </div>
    </Card>
  );
}
