import { useMutation } from "@tanstack/react-query";
import { api, messageOf, useApi } from "../api/client";
import { useNetwork, useServer } from "../api/networks";
import { useRefusal } from "../api/session";
import { toast } from "../design";
import { networkPath } from "../lib/location";
import { useHasTable } from "./tables";

const factors = [1, 10, 40, 100];

/** Multiplies the market demo's ticks, through a table that its simulator follows. Anywhere else it renders nothing. */
export function Load() {
  const { name } = useNetwork();
  const isDemo = Boolean(useServer().data?.simulation);
  return useHasTable("Load", "of") && isDemo ? <Factors network={name} /> : null;
}

function Factors({ network }: { network: string }) {
  const table = networkPath(network, "tables", "Load");
  const rows = useApi<{ rows: { of: string; factor: number }[] }>(table, { refetchInterval: 2000 });
  const current = rows.data?.rows.find(({ of }) => of === "ticks")?.factor;
  const refusal = useRefusal("operate");
  const change = useMutation({
    mutationFn: (factor: number) =>
      api(`${table}/rows/ticks`, { method: "PUT", json: { factor }, query: { comment: `multiply the load by ${factor}` } }),
    onError: (error) => toast(messageOf(error), "bad"),
    onSettled: () => rows.refetch(),
  });
  return (
    <div className="row" title={refusal ?? "Adds minor symbols to the simulation, for up to five minutes"}>
      <span className="faint small">Load</span>
      <div className="segmented" role="group" aria-label="Load" aria-busy={change.isPending}>
        {factors.map((factor) => (
          <button
            key={factor}
            type="button"
            aria-pressed={factor === current}
            aria-disabled={Boolean(refusal) || undefined}
            onClick={() => refusal ?? change.mutate(factor)}
          >
            ×{factor}
            {change.isPending && change.variables === factor && "…"}
          </button>
        ))}
      </div>
    </div>
  );
}
