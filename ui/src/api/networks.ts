import { useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { Catalog } from "../events/catalog";
import { networkPath } from "../lib/location";
import { api, useApi } from "./client";
import type { ServerFacts, Structure, Summary } from "./types";

export const useServer = () => useApi<ServerFacts>("/server", { staleTime: 60_000 });

/** This is also the heartbeat by which the frame knows that the server is there. */
export const useNetworks = () =>
  useQuery({
    queryKey: ["/networks"],
    queryFn: async () => (await api<{ networks: Summary[] }>("/networks", { signal: AbortSignal.timeout(10_000) })).networks,
    refetchInterval: 2000,
  });

/** A network's types and rules, read again when its version changes. */
export function useCatalog({ name, version }: Pick<Summary, "name" | "version">) {
  const path = networkPath(name, "structure");
  return useQuery({
    queryKey: [path, version],
    queryFn: async ({ signal }) => new Catalog(await api<Structure>(path, { signal })),
    placeholderData: (previous, query) => (query?.queryKey[0] === path ? previous : undefined),
  });
}

export const SummaryContext = createContext<Summary | undefined>(undefined);
export const CatalogContext = createContext<Catalog | undefined>(undefined);

function inScope<T>(value: T | undefined) {
  if (!value) throw new Error("this needs a NetworkScope around it");
  return value;
}

/** The network of the screen. It changes every two seconds while events arrive. */
export const useNetwork = () => inScope(use(SummaryContext));

/** Its types and rules. A CatalogContext of one's own can stand in a draft's. */
export const useTypes = () => inScope(use(CatalogContext));
