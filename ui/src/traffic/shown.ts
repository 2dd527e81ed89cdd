import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { useNetwork, useTypes } from "../api/networks";
import { networkPath } from "../lib/location";
import { useSettled } from "../lib/settled";
import { useReplay } from "../replay/useReplay";
import { Day, forget, hear, readPast, span, wanted } from "./day";
import type { Heard } from "./events";
import type { Road } from "./road";

/**
 * The road now, and as it stood at the replay's position. Within the live charts, the position moves across them.
 * Before those, the charts end at the position, and have what was stored before the replay's start and what it has played.
 */
export function useShownDay(road: Road, events: Heard[], cursor: number) {
  const { name, time } = useNetwork();
  const catalog = useTypes();
  const byPeriods = (at: number) => Math.floor(at / road.periodMillis) * road.periodMillis;
  // The network's clock, by whole periods, lets a road that has fallen silent grow old.
  const end = Math.max(events.at(-1)?.at ?? 0, time ? byPeriods(Date.parse(time)) : 0);
  const live = useMemo(() => new Day(road, events, end, end, cursor, true), [road, events, end, cursor]);

  const [played, setPlayed] = useState({ start: 0, events: [] as Heard[] });
  const replay = useReplay(name, {
    query: { types: [...wanted].filter((type) => catalog.type(type)) },
    usualSpeed: 60,
    onMove: (start) => setPlayed({ start, events: [] }),
    // The road at a time has the events of that very instant, so those of the start are read with the past.
    onEvents: (more) =>
      setPlayed(({ start, events }) => ({ start, events: forget([...events, ...hear(catalog, more).filter(({ at }) => at > start)]) })),
  });
  const position = replay.position?.at;
  const at =
    position === undefined || position === played.start
      ? position
      : Math.max(played.start, replay.playing ? byPeriods(position - 1) : position - 1);
  const isEarly = at !== undefined && at < end - span;

  const isSettled = useSettled(played.start);
  const earlier = useQuery({
    queryKey: [networkPath(name), "road events", catalog.structure.version, played.start],
    enabled: isEarly && isSettled,
    staleTime: Infinity,
    gcTime: 0,
    queryFn: async ({ signal }) => hear(catalog, (await readPast(name, played.start, signal, played.start + 1)).events),
  });
  const early = useMemo(() => {
    if (!isEarly) return undefined;
    const known = forget([...(earlier.data ?? []), ...played.events].sort((a, b) => a.Cursor - b.Cursor));
    return new Day(road, known, at, at, known.at(-1)?.Cursor ?? 0, false);
  }, [isEarly, road, earlier.data, played.events, at]);
  const day = useMemo(
    () => early ?? (at === undefined ? live : new Day(road, events, end, Math.min(at, end), cursor, false)),
    [early, live, road, events, end, at, cursor],
  );
  return { day, live, replay, earlier: isEarly ? earlier : undefined };
}
