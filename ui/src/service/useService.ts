import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { api, queries, request } from "../api/client";
import { useNetwork } from "../api/networks";
import { parseJson } from "../lib/json";
import { networkPath } from "../lib/location";
import { extended, longestPause, timed, timeOf } from "./readings";
import type { Service } from "./types";

export interface Watched extends Service {
  /** Whose the history is. */
  rule?: string;
  /** Where the charts end, by the server's clock. */
  end: number;
  /** When the newest reading was taken, by the browser's clock. */
  measured?: number;
  /** The server answers, but has no recent reading. */
  stalled: boolean;
}

/** Polls the network's service, with a rule's history if one is given. It asks only for the readings that it lacks. */
export function useService(rule?: string) {
  const queryKey = [networkPath(useNetwork().name, "service"), rule] as const;
  return useQuery({
    queryKey,
    async queryFn({ signal }): Promise<Watched> {
      const known = queries.getQueryData<Watched>(queryKey);
      const last = known?.readings.at(-1);
      const response = await request(queryKey[0], {
        query: { since: last && timeOf(last), rule },
        signal: AbortSignal.any([signal, AbortSignal.timeout(10_000)]),
      });
      const answer = parseJson(await response.text()) as Service;
      const readings = extended(known?.readings, timed(answer.readings));
      // The browser's clock may be wrong, so a reading's age is taken from the server's.
      const now = Date.parse(response.headers.get("Date") ?? "") || Date.now();
      const newest = readings[0] && timeOf(readings.at(-1)!);
      const age = Math.max(0, now - (newest ?? now));
      const stalled = age > longestPause;
      return {
        ...answer,
        readings,
        rule,
        history: extended(known?.history, timed(answer.history)),
        rules: timed(answer.rules),
        end: stalled ? now : (newest ?? now),
        measured: newest && Date.now() - age,
        stalled,
      };
    },
    refetchInterval: 1000,
    placeholderData: keepPreviousData,
    structuralSharing: false,
    gcTime: 0,
  });
}

/** A value sets a dial and holds it; null gives it back. */
export type Settings = Record<string, string | null>;

/** It succeeds once the screen has the server's new state. */
export function useTurn() {
  const path = networkPath(useNetwork().name, "service");
  return useMutation({
    mutationFn: (json: { set: Settings; comment?: string }) => api(path, { method: "PATCH", json }),
    onSuccess: () => queries.invalidateQueries({ queryKey: [path] }),
  });
}
