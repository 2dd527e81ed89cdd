import { useEffect, useState } from "react";
import { useHistoryState } from "wouter/use-browser-location";
import { useTypes } from "../api/networks";
import { SearchBox, Select, TimeInput } from "../design";
import { useQueryParams } from "../lib/location";

export const spans = new Map([
  ["5m", { label: "Last 5 minutes", millis: 300_000 }],
  ["15m", { label: "Last 15 minutes", millis: 900_000 }],
  ["1h", { label: "Last hour", millis: 3_600_000 }],
  ["24h", { label: "Last 24 hours", millis: 86_400_000 }],
  ["7d", { label: "Last 7 days", millis: 7 * 86_400_000 }],
]);

export const isoOf = (time?: number) =>
  time === undefined || Number.isNaN(time) ? undefined : new Date(time).toISOString().replace(".000", "");

/** What the user has chosen. It lives in the URL, but for a search that may be a sensitive value, which lives in the history's state. */
export function useChoices() {
  const [query, setQuery] = useQueryParams();
  const hidden = useHistoryState<{ q?: string } | null>()?.q;
  const { hasSensitive } = useTypes();
  const time = (name: string) => {
    const at = Date.parse(query.get(name) ?? "");
    return Number.isNaN(at) ? undefined : at;
  };
  const choices = {
    text: hidden ?? query.get("q") ?? "",
    types: query.get("type")?.split(",").filter(Boolean) ?? [],
    last: spans.has(query.get("last") ?? "") ? query.get("last")! : undefined,
    from: time("from"),
    to: time("to"),
  };
  return {
    choices,
    isFiltered: Boolean(choices.text || choices.types.length || choices.last) || (choices.from ?? choices.to) !== undefined,
    setText: (q: string) => (hasSensitive ? setQuery({ q: undefined }, { state: { q } }) : setQuery({ q }, { state: null })),
    setTypes: (types: string[]) => setQuery({ type: types.join(",") }),
    setTimes: (times: { last?: string; from?: number; to?: number }, replace = true) =>
      setQuery({ last: times.last, from: isoOf(times.from), to: isoOf(times.to) }, { replace }),
    clear: () => setQuery({ q: undefined, type: undefined, last: undefined, from: undefined, to: undefined }, { state: null }),
  };
}

export function TextFilter() {
  const { choices, setText } = useChoices();
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      setText(typed);
      setTyped(undefined);
    }, 250);
    return () => clearTimeout(timer);
    // eslint-disable-next-line react-hooks/exhaustive-deps -- only typing restarts the wait
  }, [typed]);
  return <SearchBox label="Search any value" value={typed ?? choices.text} onChange={setTyped} />;
}

export function TimeFilter({ now }: { now: number }) {
  const {
    choices: { last, from, to },
    setTimes,
  } = useChoices();
  const isRange = last === undefined && (from ?? to) !== undefined;
  const second = Math.floor(now / 1000) * 1000;
  return (
    <>
      <Select
        aria-label="Time"
        value={isRange ? "range" : (last ?? "")}
        onChange={({ target: { value } }) =>
          setTimes(value === "range" ? { from: second - 3_600_000, to: second + 1000 } : { last: value })
        }
      >
        <option value="">All time</option>
        {[...spans].map(([value, { label }]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
        <option value="range">Between…</option>
      </Select>
      {isRange && (
        <>
          <TimeInput label="From" time={from} onChange={(time) => setTimes({ from: time, to })} />
          <TimeInput label="To" time={to} onChange={(time) => setTimes({ from, to: time })} />
        </>
      )}
    </>
  );
}
