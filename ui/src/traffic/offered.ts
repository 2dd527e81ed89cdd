import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import type { Structure, Summary } from "../api/types";
import { networkPath } from "../lib/location";

/** The screen reads the events of rules/traffic.json, whatever the road. */
export const isRoad = ({ rules }: Structure) => rules.some(({ kind, outputs }) => kind === "RampMetering" && outputs.includes("RampState"));

export function useHasRoad(network?: Summary) {
  const path = network && networkPath(network.name, "structure");
  return (
    useQuery({
      queryKey: [path, network?.version, "road"],
      queryFn: async ({ signal }) => isRoad(await api<Structure>(path!, { signal })),
      enabled: path !== undefined,
      placeholderData: (previous, query) => (query?.queryKey[0] === path ? previous : undefined),
    }).data ?? false
  );
}
