import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { ask, useAnswer, useDesk } from "./desk";
import type { List, Row } from "./types";

const most = 10_000;
const pulse = 2000;

/**
 * The queue is a list as it was at one moment, so that no row moves. The rows in view
 * are brought up to date where they stand, and later cases are only counted until `refresh`.
 */
export function useQueue(query: Record<string, string | undefined>) {
  const path = useDesk().path("cases");
  const still = useAnswer<List>(path, { query: { ...query, limit: most }, gcTime: 0, refetchOnReconnect: false, structuralSharing: false });
  const [inView] = useState(() => new Set<number>());
  const list = still.data;

  const live = useQuery({
    queryKey: [path, query, still.dataUpdatedAt],
    enabled: list !== undefined,
    refetchInterval: pulse,
    gcTime: 0,
    async queryFn({ signal, client, queryKey }) {
      const count = (after?: number) => ask<List>(path, { query: { ...query, sort: "opened", after, limit: 1 }, signal });
      const ids = [...inView].join(",");
      const [all, later, seen] = await Promise.all([
        count(),
        count(list?.last),
        ids ? ask<List>(path, { query: { id: ids }, signal }) : undefined,
      ]);
      const before = client.getQueryData<{ rows: Record<number, Row> }>(queryKey)?.rows;
      const rows: Record<number, Row> = { ...before, ...Object.fromEntries(seen?.cases.map((row) => [row.id, row]) ?? []) };
      return { total: all.total, amount: all.amount, waiting: later.total, rows };
    },
  }).data;

  const updated = live?.rows;
  const rows = useMemo(() => list?.cases.map((row) => updated?.[row.id] ?? row) ?? [], [list, updated]);
  const { refetch } = still;
  const hasFilled = list?.total === 0 && Boolean(live?.total);
  useEffect(() => {
    if (hasFilled) void refetch();
  }, [hasFilled, refetch]);

  return { still, rows, inView, waiting: live?.waiting ?? 0, now: live ?? list, refresh: () => void refetch({ cancelRefetch: false }) };
}
