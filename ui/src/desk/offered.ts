import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { useNetworks } from "../api/networks";

/** Whether the navigation offers a desk for a network. This is loaded with the frame, so it imports nothing else of the desk. */
export function useHasDesk(network: string | undefined) {
  const version = useNetworks().data?.find(({ name }) => name === network)?.version;
  const { data } = useQuery({
    queryKey: ["/desks", network, version],
    queryFn: () => api<{ desks: string[] }>("/desks"),
    placeholderData: keepPreviousData,
    enabled: version !== undefined,
  });
  return network !== undefined && data?.desks.includes(network) === true;
}
