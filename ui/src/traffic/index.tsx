import { RotateCcw, TrafficCone } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import { useTypes } from "../api/networks";
import { Badge, Button, Empty, Loaded, Notice, Page, Select, Tabs } from "../design";
import { useQueryParams } from "../lib/location";
import { ReplayBadge, Transport } from "../replay/Transport";
import { DayContext, useDay, useHeard, usePlace, type Day } from "./day";
import { Detectors, loopsOf } from "./Detectors";
import type { Heard } from "./events";
import { isRoad } from "./offered";
import { Override } from "./Override";
import { isOpenAt } from "./episodes";
import { OpenProblems, Problems } from "./Problems";
import { RampPage } from "./RampPage";
import { Results } from "./Results";
import { useRoads, type Road } from "./road";
import { useShownDay } from "./shown";
import { Strip } from "./Strip";
import { TimeSpace } from "./TimeSpace";
import "./traffic.css";

function view(day: Day, [section, item]: string[]): ReactNode {
  const ramp = day.road.ramps.find(({ id }) => id === item) ?? (item === undefined ? day.road.ramps[0] : undefined);
  switch (section) {
    case undefined:
      return day.road.sections.length === 0 ? (
        <>
          <Notice>To draw the road, give each loop its lane, km and lengthKm in the table Loops.</Notice>
          <Strip />
          <OpenProblems />
        </>
      ) : (
        <>
          <Strip />
          <div className="road-overview">
            <TimeSpace />
            <OpenProblems />
          </div>
        </>
      );
    case "ramps":
      return ramp ? <RampPage key={ramp.id} ramp={ramp} /> : <Empty icon={TrafficCone} title={`The road has no ramp “${item}”`} />;
    case "problems":
      return <Problems chosen={item} />;
    case "detectors":
      return <Detectors />;
    case "results":
      return <Results />;
    default:
      return <Empty icon={TrafficCone} title="There is no such page" />;
  }
}

function Sections({ current }: { current?: string }) {
  const day = useDay();
  const place = usePlace();
  const tab = (label: string, section?: string, count = 0) => ({
    href: section ? place(section) : place(),
    current: section === current,
    label: (
      <>
        {label} {count > 0 && <Badge tone="bad">{count}</Badge>}
      </>
    ),
  });
  return (
    <Tabs
      label="Traffic"
      tabs={[
        tab("Corridor"),
        tab("Ramps", "ramps"),
        tab("Problems", "problems", day.problems.filter((problem) => isOpenAt(problem, day.at)).length),
        tab("Detectors", "detectors", loopsOf(day).filter(({ fault }) => fault).length),
        tab("Results", "results"),
      ]}
    />
  );
}

function RoadPage({ roads, events, cursor, rest }: { roads: Road[]; events: Heard[]; cursor: number; rest: string[] }) {
  const [query, setQuery] = useQueryParams();
  const [releasing, setReleasing] = useState(false);
  const road = roads.find(({ name }) => name === query.get("road")) ?? roads[0]!;
  const { day, live, replay, earlier } = useShownDay(road, events, cursor);
  // A replay's position changes more often than the day that it shows.
  const shown = useMemo(() => view(day, rest), [day, rest]);
  const limited = road.ramps.some((ramp) => (day.limits(ramp)?.controlType ?? "auto") !== "auto");
  return (
    <DayContext value={day}>
      <Page
        title="Traffic"
        badges={
          <>
            {roads.length > 1 && (
              <Select aria-label="Road" value={road.name} onChange={(event) => setQuery({ road: event.target.value })}>
                {roads.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </Select>
            )}
            {!day.isLive && <ReplayBadge />}
          </>
        }
        actions={
          <Button icon={RotateCcw} needs="operate" disabled={!limited || !day.isLive} onClick={() => setReleasing(true)}>
            All automatic
          </Button>
        }
      >
        <Transport replay={replay} start={live.start} end={live.end} step={road.periodMillis} now={live.end} />
        <Sections current={rest[0]} />
        {events.length === 0 && <Notice>No readings have come yet. The first figures follow a whole period of them.</Notice>}
        {earlier ? <Loaded query={earlier}>{() => shown}</Loaded> : shown}
        {releasing && <Override onClose={() => setReleasing(false)} />}
      </Page>
    </DayContext>
  );
}

function Traffic({ rest }: { rest: string[] }) {
  const { past, heard } = useHeard();
  return (
    <Loaded query={useRoads()}>
      {(roads) => <Loaded query={past}>{() => <RoadPage roads={roads} {...heard!} rest={rest} />}</Loaded>}
    </Loaded>
  );
}

export default function TrafficScreen({ rest }: { rest: string[] }) {
  if (isRoad(useTypes().structure)) return <Traffic rest={rest} />;
  return (
    <Page title="Traffic" fill>
      <Empty icon={TrafficCone} title="This network meters no ramps">
        Start from <code>rules/traffic.json</code>, and declare your road in its RampMetering rule.
      </Empty>
    </Page>
  );
}
