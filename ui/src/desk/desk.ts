import { useQuery, type UseQueryOptions } from "@tanstack/react-query";
import { createContext, use } from "react";
import { request, type Call } from "../api/client";
import type { Catalog } from "../events/catalog";
import { networkPath } from "../lib/location";
import { formatSpan } from "../lib/time";
import { countryOf } from "./countries";
import type { DeskFacts, Pattern, Settings, Split } from "./types";

/** The desk's routes give every id of an event as text, so the browser's own parser, which is far quicker, loses nothing. */
export const ask = async <T>(path: string, call?: Call) => (await (await request(path, call)).json()) as T;

export function useAnswer<T>(path: string, { query, ...options }: Pick<Call, "query"> & Omit<UseQueryOptions<T>, "queryKey"> = {}) {
  return useQuery({ queryKey: [path, query], queryFn: ({ signal }) => ask<T>(path, { query, signal }), ...options });
}

/** A network's desk, with the words and formats that its settings call for. */
export function describeDesk(network: string, settings: Settings, catalog: Catalog) {
  const { currency, countryCodes } = settings.evidence;
  const format = (options: Intl.NumberFormatOptions) => {
    const formatter = new Intl.NumberFormat("en", { ...(currency && { style: "currency", currency }), ...options });
    return (amount: number) => formatter.format(amount);
  };
  return {
    ...settings,
    network,
    Noun: settings.noun.replace(/^./, (first) => first.toUpperCase()),
    /** A route of the network, or with "desk" first also a screen. */
    path: (...rest: (string | number)[]) => networkPath(network, ...rest),
    casePath: (id: number) => networkPath(network, "desk", "cases", id),
    money: format(currency ? {} : { minimumFractionDigits: 2, maximumFractionDigits: 2 }),
    roundMoney: format({ maximumFractionDigits: 0 }),
    shortMoney: format({ notation: "compact", maximumSignificantDigits: 3 }),
    country: (code: string) => countryOf(code, countryCodes),
    pattern: (name: string): Pattern => settings.patterns.find((p) => p.name === name) ?? { name, title: name, view: "None" },
    color: catalog.color,
  };
}

export type Desk = ReturnType<typeof describeDesk>;

export const DeskContext = createContext<Desk | undefined>(undefined);
export const useDesk = () => use(DeskContext)!;

/** The network's time, by which ages are told. */
export const NowContext = createContext(0);
export const StatusContext = createContext<DeskFacts["status"] | undefined>(undefined);

export const percent = (share: number) => `${Math.round(share * 100)}%`;

export const sum = ({ open, fraud, genuine }: Split) => open + fraud + genuine;

/** The share of what has a verdict that was fraud, if anything has one. */
export const confirmed = ({ fraud, genuine }: Split) => (fraud + genuine > 0 ? fraud / (fraud + genuine) : undefined);

export const formatAge = (millis: number) => (millis < 60_000 ? "< 1 min" : formatSpan(millis - (millis % 60_000)));
