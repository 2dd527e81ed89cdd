import { useQuery } from "@tanstack/react-query";
import { search } from "../alerts/search";
import { api, queries } from "../api/client";
import type { FlatEvent } from "../api/types";
import { networkPath } from "../lib/location";

export const recommendationType = "Recommendation";
const mostShown = 20;

interface Recent {
  /** The newest first, and one for each symbol. */
  events: FlatEvent[];
  through: number;
}

const latestOfEach = (events: FlatEvent[]) =>
  [...Map.groupBy(events, ({ symbol }) => symbol).values()].map((same) => same[0]!).slice(0, mostShown);

/** Searches the past once, and after that reads only what is new. */
export function useRecommendations(network: string) {
  const queryKey = [networkPath(network, "derived"), recommendationType];
  return useQuery({
    queryKey,
    async queryFn({ signal }): Promise<Recent> {
      // After a failure the cursor may be that of a network which has since been made again.
      const state = queries.getQueryState<Recent>(queryKey);
      const known = state?.status === "success" ? state.data : undefined;
      if (!known) {
        const { events, through } = await search(network, { text: "", types: [recommendationType], limit: mostShown }, signal);
        return { events: latestOfEach(events), through };
      }
      const query = { type: recommendationType, after: known.through };
      const { events, next } = await api<{ events: FlatEvent[]; next: number }>(networkPath(network, "derived"), { query, signal });
      return { events: latestOfEach([...events.toReversed(), ...known.events]), through: next };
    },
    refetchInterval: 2000,
    gcTime: 0,
  });
}
