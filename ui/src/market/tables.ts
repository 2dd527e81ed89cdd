import { useApi } from "../api/client";
import { useNetwork } from "../api/networks";
import { networkPath } from "../lib/location";
import type { Table } from "../tables/table";

/** Whether the screen's network has a table of that name and key, which is not masked. */
export function useHasTable(name: string, key: string) {
  const { data } = useApi<{ tables: Table[] }>(networkPath(useNetwork().name, "tables"), { refetchInterval: 10_000 });
  const table = data?.tables.find((found) => found.name === name);
  return table?.key === key && !table.columns.some(({ sensitive }) => sensitive);
}
