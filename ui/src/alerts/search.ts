import { api } from "../api/client";
import type { DerivedEvent } from "../api/types";
import type { Catalog } from "../events/catalog";
import { downloadCsv } from "../lib/csv";
import { isObject, type Json } from "../lib/json";
import { networkPath } from "../lib/location";

export interface Filter {
  text: string;
  types: string[];
  except?: string[];
  from?: number;
  to?: number;
}

export interface Bar {
  time: number;
  type: string;
  count: number;
}

export interface Counts {
  step: number;
  bars: Bar[];
  complete: boolean;
}

export interface Found {
  events: DerivedEvent[];
  through: number;
  older: number;
  counts?: Counts;
}

export const search = (network: string, request: Filter & { through?: number; limit: number; count?: boolean }, signal?: AbortSignal) =>
  api<Found>(networkPath(network, "search"), { json: request, signal });

const valuesOf = (value: Json): string[] =>
  value === null
    ? []
    : Array.isArray(value)
      ? value.flatMap(valuesOf)
      : isObject(value)
        ? Object.values(value).flatMap(valuesOf)
        : [String(value)];

/** Picks from the stream what the server's search would have found. */
export function matcher({ text, types, except, from = -Infinity, to = Infinity }: Filter) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return (event: DerivedEvent) => {
    const time = Date.parse(event.OccurrenceTime);
    if ((types.length > 0 && !types.includes(event.Name)) || except?.includes(event.Name) || time < from || time >= to) return false;
    const values =
      words.length > 0
        ? valuesOf({ ...event, Cursor: null })
            .join("\n")
            .toLowerCase()
        : "";
    return words.every((word) => values.includes(word));
  };
}

const maxExported = 100_000;

/** Saves the matches as CSV, and tells how many they were and whether older ones were left out. */
export async function exportMatches(network: string, catalog: Catalog, filter: Filter) {
  let through: number | undefined;
  let events: DerivedEvent[] = [];
  while (through !== 0 && events.length < maxExported) {
    const page = await search(network, { ...filter, through, limit: Math.min(10_000, maxExported - events.length) });
    events = events.concat(page.events.map((event) => catalog.masked(event)));
    through = page.older;
  }
  const names = new Set(["Cursor", "OccurrenceTime", "Name", "Certainty"]);
  for (const event of events) for (const name of Object.keys(event)) names.add(name);
  const columns = [...names];
  downloadCsv(`${network}-alerts.csv`, [
    columns,
    ...events.map((event) => columns.map((name) => (Object.hasOwn(event, name) ? event[name] : null))),
  ]);
  return { count: events.length, cut: through !== 0 };
}
