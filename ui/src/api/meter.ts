import { useQuery } from "@tanstack/react-query";
import { networkPath } from "../lib/location";
import { api, queries } from "./client";
import type { Status } from "./types";

interface Sample {
  at: number;
  status: Status;
}

export interface Rate {
  /** A second of the wall clock, over the last few. Undefined until there are two samples, and while they fail. */
  now: number | undefined;
  history: number[];
}

const kept = 90;
const smoothedOver = 5;
const longestGap = 15_000;

/** Polls a network's status, and makes rates of its counters. */
export function useMeter(network: string, every = 1000) {
  const queryKey = [networkPath(network, "status"), "samples"] as const;
  const query = useQuery({
    queryKey,
    async queryFn(): Promise<Sample[]> {
      const status = await api<Status>(queryKey[0], { signal: AbortSignal.timeout(10_000) });
      const [at, earlier] = [performance.now(), queries.getQueryData<Sample[]>(queryKey) ?? []];
      const last = earlier.at(-1);
      // Counters start again with the server, and a rule's with a new version.
      const continues =
        last && at - last.at < longestGap && status.accepted >= last.status.accepted && status.version === last.status.version;
      return [...(continues ? earlier.slice(-kept) : []), { at, status }];
    },
    refetchInterval: every,
    structuralSharing: false,
  });
  const samples = query.data ?? [];

  function rate(counter: (status: Status) => number | undefined): Rate {
    const counts = samples.map(({ status }) => counter(status) ?? 0);
    const history = samples.slice(1).map((sample, i) => {
      const from = Math.max(0, i + 1 - smoothedOver);
      return (1000 * Math.max(0, counts[i + 1]! - counts[from]!)) / (sample.at - samples[from]!.at);
    });
    return { now: query.isError ? undefined : history.at(-1), history };
  }

  return { query, status: samples.at(-1)?.status, rate };
}

export type Meter = ReturnType<typeof useMeter>;
