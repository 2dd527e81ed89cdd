import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, useApi } from "../api/client";
import { networkPath } from "../lib/location";

export interface GraphFacts {
  name: string;
  directed: boolean;
  threshold: number;
  slide: number;
  keep: number;
  hasValues: boolean;
  sensitive: boolean;
  from: string | null;
  to: string | null;
}

export type Pair = readonly [a: string, b: string];

export interface Hub {
  name: string;
  rank: number;
  edges: number;
}

export interface Reading {
  a: string;
  b: string;
  value: number;
}

/** All that is shown of one time. The hubs and the readings are the strongest first. */
export interface Frame {
  at: number;
  vertices: number;
  edges: Pair[];
  hubs: Hub[];
  readings: Reading[];
}

/** The times that the slider covers, with both ends. */
export interface Span {
  from: number;
  to: number;
}

/** More series than this could not be told apart. */
export const mostSeries = 120;

export const useGraphs = (network: string) => useApi<{ graphs: GraphFacts[] }>(networkPath(network, "graphs"), { refetchInterval: 2000 });

/** The latest time is read again, since a window's changes come just after its values. */
export function useFrame(route: string, at: number, latest: boolean) {
  return useQuery({
    queryKey: [route, at],
    async queryFn({ signal }): Promise<Frame> {
      const [{ vertices, edges }, { hubs }, { pairs }] = await Promise.all([
        api<{ vertices: string[]; edges: Pair[] }>(`${route}/snapshot`, { query: { at }, signal }),
        api<{ hubs: Hub[] }>(`${route}/hubs`, { query: { at, limit: mostSeries }, signal }),
        api<{ pairs: Reading[] }>(`${route}/values`, { query: { at }, signal }),
      ]);
      return { at, vertices: vertices.length, edges, hubs, readings: pairs };
    },
    placeholderData: keepPreviousData,
    refetchInterval: latest && 3000,
    gcTime: 30_000,
  });
}

export const formatValue = (value: number) => value.toFixed(2).replace("-", "−");

export const namePair = ([a, b]: Pair, directed: boolean) => `${a} ${directed ? "→" : "and"} ${b}`;
