import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { useNetworks } from "../api/networks";
import { networkPath } from "../lib/location";

/** Whether a network keeps a graph. This is loaded with the frame, so it imports nothing else of the screen. */
export function useHasMarket(network = "") {
  const summary = useNetworks().data?.find(({ name }) => name === network);
  const path = networkPath(network, "graphs");
  const { data } = useQuery({
    queryKey: [path, "offered", summary?.version],
    queryFn: () => api<{ graphs: unknown[] }>(path),
    placeholderData: (previous, query) => (query?.queryKey[0] === path ? previous : undefined),
    enabled: summary !== undefined,
  });
  return Boolean(data?.graphs.length);
}
