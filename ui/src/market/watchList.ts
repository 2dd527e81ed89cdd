import { useMutation } from "@tanstack/react-query";
import { api, queries, useApi } from "../api/client";
import { toast } from "../design";
import { networkPath } from "../lib/location";

export const watchListTable = "WatchList";

const pathOf = (network: string) => networkPath(network, "tables", watchListTable);

export const useWatchList = (network: string) =>
  useApi<{ rows: { symbol: string }[] }>(pathOf(network), { query: { limit: 10_000 }, refetchInterval: 2000 }).data?.rows.map(
    ({ symbol }) => symbol,
  );

/** Puts a symbol on the list or takes it off. It names no other row, so it cannot undo what someone else has done meanwhile. */
export function useWatching(network: string, symbol: string, watched: boolean, onFailure: (error?: Error) => void) {
  return useMutation({
    mutationFn: () =>
      api(pathOf(network), {
        method: "PATCH",
        json: watched ? { put: [{ symbol }] } : { remove: [symbol] },
        query: { comment: `${watched ? "watch" : "stop watching"} ${symbol}` },
      }),
    onMutate: () => onFailure(undefined),
    onError: (error) => onFailure(error),
    onSuccess: () => toast(`${symbol} is ${watched ? "on" : "off"} the watch list.`),
    onSettled: () => queries.invalidateQueries({ queryKey: [pathOf(network)] }),
  });
}
