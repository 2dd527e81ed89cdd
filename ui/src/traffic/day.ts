import { useQuery } from "@tanstack/react-query";
import { createContext, use, useState } from "react";
import { api } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { useStream } from "../api/stream";
import type { DerivedEvent } from "../api/types";
import type { Catalog } from "../events/catalog";
import { networkPath } from "../lib/location";
import { occasional, periodic, problemTypes, type ByName, type Heard, type Limits } from "./events";
import { problemsOf, type Problem } from "./episodes";
import type { Ramp, Road } from "./road";

/** How far back the charts reach. */
export const span = 3 * 3_600_000;

const mostOfAGroup = 2000;
export const wanted = new Set([...periodic, ...occasional.flat()]);

interface Found {
  events: DerivedEvent[];
  through: number;
  older: number;
}

/** Reads what the screen needs to stand at a time. Without `to` it also gets all that is later. */
export async function readPast(network: string, now: number, signal: AbortSignal, to?: number) {
  const search = (json: object) => api<Found>(networkPath(network, "search"), { json: { ...json, to }, signal });
  const query = { types: periodic, from: now - span, limit: 10_000 };
  let page = await search(query);
  const { through } = page;
  let events = page.events;
  while (page.older > 0 && page.events.length > 0) {
    page = await search({ ...query, through: page.older });
    events = events.concat(page.events);
  }
  const groups = await Promise.all(occasional.map((types) => search({ types, through, limit: mostOfAGroup })));
  return { through, events: events.concat(...groups.map((group) => group.events)).sort((a, b) => a.Cursor - b.Cursor) };
}

export function forget(events: Heard[]) {
  const since = (events.at(-1)?.at ?? 0) - span;
  const kept = new Map<string, number>();
  const isKept = ({ Name, at }: Heard) =>
    periodic.includes(Name) ? at >= since : kept.set(Name, (kept.get(Name) ?? 0) + 1).get(Name)! <= mostOfAGroup;
  return events.toReversed().filter(isKept).reverse();
}

export const hear = (catalog: Catalog, events: DerivedEvent[]) =>
  events.filter(({ Name }) => wanted.has(Name)).map((event): Heard => ({ ...catalog.masked(event), at: Date.parse(event.OccurrenceTime) }));

/** The road's recent events, oldest first, and the cursor up to which they are known. */
export function useHeard() {
  const network = useNetwork();
  const catalog = useTypes();
  const [streamed, setStreamed] = useState<{ from: object; events: Heard[]; cursor: number }>();
  const past = useQuery({
    queryKey: [networkPath(network.name), "road events", catalog.structure.version],
    staleTime: Infinity,
    gcTime: 0,
    async queryFn({ signal }) {
      const { events, through } = await readPast(network.name, network.time ? Date.parse(network.time) : 0, signal);
      return { events: hear(catalog, events), cursor: through };
    },
  });
  const from = past.data;
  useStream(network.name, from?.cursor, {
    onEvents(events) {
      if (!from) return;
      setStreamed((earlier) => {
        const base = earlier?.from === from ? earlier : from;
        return { from, events: forget([...base.events, ...hear(catalog, events)]), cursor: events.at(-1)?.Cursor ?? base.cursor };
      });
    },
    onReset: () => void past.refetch(),
  });
  return { past, heard: from && streamed?.from === from ? streamed : from };
}

/** One road as it stood at a time. */
export class Day {
  readonly problems: Problem[];
  private readonly byName: Map<string, Heard[]>;

  constructor(
    readonly road: Road,
    heard: Heard[],
    /** The end of the charts, and the time on show, which is earlier while the operator looks back. */
    readonly end: number,
    readonly at: number,
    /** What a command says that it has seen. */
    readonly cursor: number,
    readonly isLive: boolean,
  ) {
    const own = heard.filter((event) => (event.road ?? road.name) === road.name);
    this.byName = Map.groupBy(own, ({ Name }) => Name);
    this.problems = problemsOf(
      own.filter(({ Name }) => problemTypes.includes(Name)),
      this.all("ProblemNoted"),
    );
  }

  get start() {
    return Math.max(this.end - span, Math.min(this.all("RampState")[0]?.at ?? this.end, this.end - span / 1.5));
  }

  all = <N extends keyof ByName>(name: N) => (this.byName.get(name) ?? []) as ByName[N][];

  of = <N extends keyof ByName>(name: N, ramp: Ramp) => this.all(name).filter(({ location }) => location === ramp.location);

  last = <N extends keyof ByName>(name: N, test: (event: ByName[N]) => boolean) =>
    this.all(name).findLast((event) => event.at <= this.at && test(event));

  /** Whether a periodic event still says how things are. */
  isFresh = (event: Heard) => this.at - event.at < 2.5 * this.road.periodMillis;

  state = (ramp: Ramp) => this.last("RampState", ({ location }) => location === ramp.location);

  /** A command shows before the next period's state does. */
  limits(ramp: Ramp): Limits | undefined {
    const state = this.state(ramp);
    const change = this.last("MeteringLimits", ({ location }) => location === ramp.location);
    return change && change.Cursor > (state?.Cursor ?? 0) ? change : state;
  }

  /** The fault that a loop has, if any. */
  fault(sensorId: string) {
    const isOwn = (event: Heard) => event.sensorId === sensorId;
    const fault = this.last("DetectorFault", isOwn);
    return fault && fault.Cursor > (this.last("DetectorRestored", isOwn)?.Cursor ?? 0) ? fault : undefined;
  }
}

export const DayContext = createContext<Day | undefined>(undefined);

export function useDay() {
  const day = use(DayContext);
  if (!day) throw new Error("this needs a DayContext around it");
  return day;
}

/** The address of a page of the screen, on the same road and at the same time. */
export function usePlace() {
  const { name } = useNetwork();
  const kept = [...new URLSearchParams(location.search)].filter(([key]) => ["road", "at", "speed"].includes(key));
  return (...segments: (string | number)[]) =>
    networkPath(name, "traffic", ...segments) + (kept.length > 0 ? `?${new URLSearchParams(kept)}` : "");
}
