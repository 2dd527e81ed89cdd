import { useQuery } from "@tanstack/react-query";
import { api, ApiError } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { networkPath } from "../lib/location";

/** A stretch of the main road, with its loop. */
export interface Section {
  sensorId: string;
  km: number;
  lengthKm: number;
  freeSpeed: number;
  densityPerOccupancy: number;
}

export interface Ramp {
  id: string;
  /** What events call it. */
  location: string;
  /** Missing if the table of loops does not place it. */
  km?: number;
  storage: number;
  loops: string[];
}

export interface Road {
  name: string;
  start: number;
  end: number;
  periodMillis: number;
  sections: Section[];
  ramps: Ramp[];
  exits: number[];
  loops: Loop[];
}

export interface Loop extends Section {
  road: string;
  lane?: string | null;
}

interface DeclaredRamp {
  id: string;
  location?: string;
  road?: string;
  storage: number;
  queueSensor: string;
  passageSensor: string;
  section: { inflow: string | string[]; outflow: string | string[]; density: string };
}

interface Source {
  epn: { epas: { name: string; topology?: { periodSeconds?: number; ramps: DeclaredRamp[] } }[] };
}

const placed = (loop: Loop) => typeof loop.km === "number";

function lay(name: string, declared: DeclaredRamp[], loops: Loop[], periodSeconds: number): Road {
  const sections = loops.filter((loop) => loop.lane === "mainline" && placed(loop) && loop.lengthKm > 0).sort((a, b) => a.km - b.km);
  const ramps = declared.map(({ id, location, storage, queueSensor, passageSensor, section }) => ({
    id,
    location: location ?? id,
    km: loops.filter(placed).find(({ sensorId }) => sensorId === passageSensor)?.km,
    storage: Number(storage),
    loops: [queueSensor, passageSensor, section.density, section.inflow, section.outflow].flat(),
  }));
  return {
    name,
    start: sections[0]?.km ?? 0,
    end: Math.max(...sections.map(({ km, lengthKm }) => km + lengthKm), (sections[0]?.km ?? 0) + 0.1),
    periodMillis: periodSeconds * 1000,
    sections,
    ramps: ramps.sort((a, b) => (a.km ?? Number.MAX_VALUE) - (b.km ?? Number.MAX_VALUE)),
    exits: loops.filter((loop) => loop.lane === "offramp" && placed(loop)).map(({ km }) => km),
    loops,
  };
}

async function readLoops(network: string, signal: AbortSignal) {
  try {
    return (await api<{ rows: Loop[] }>(networkPath(network, "tables", "Loops"), { query: { limit: 10_000 }, signal })).rows;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return [];
    throw error;
  }
}

/** The roads as the RampMetering rules' topologies and the table Loops declare them. */
export function useRoads() {
  const { name } = useNetwork();
  const { structure } = useTypes();
  return useQuery({
    queryKey: [networkPath(name), structure.version, "roads"],
    refetchInterval: 60_000,
    async queryFn({ signal }) {
      const [{ epn }, loops] = await Promise.all([api<Source>(networkPath(name), { signal }), readLoops(name, signal)]);
      return epn.epas.flatMap(({ topology }) =>
        [...Map.groupBy(topology?.ramps ?? [], (ramp) => ramp.road ?? "main")].map(([road, ramps]) =>
          lay(
            road,
            ramps,
            loops.filter((loop) => (loop.road ?? "main") === road),
            Number(topology?.periodSeconds ?? 60),
          ),
        ),
      );
    },
  });
}

/** How far along the road a place is, from 0 to 1. */
export const along = (road: Road, km: number) => (km - road.start) / (road.end - road.start);

export const percent = (share: number) => `${(100 * share).toFixed(3)}%`;
