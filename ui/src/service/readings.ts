import type { Timed } from "./types";

export const keptMillis = 600_000;

/** Readings come once a second, so a pause this long means that some are missing. */
export const longestPause = 4000;

export const timeOf = ({ time }: Timed) => Date.parse(time);

/** Adds fresh readings to those known, and drops what has grown too old. */
export function extended<T extends Timed>(known: T[] = [], fresh: T[]) {
  if (!fresh[0]) return known;
  const [from, to] = [timeOf(fresh.at(-1)!) - keptMillis, timeOf(fresh[0])];
  return [...known.filter((reading) => timeOf(reading) >= from && timeOf(reading) < to), ...fresh];
}

/** The server gives a latency of 0 for a second in which there was nothing to time. */
export const timed = <T extends { latency?: number }>(readings: T[] = []) =>
  readings.map((reading) => (reading.latency === 0 ? { ...reading, latency: undefined } : reading));

/** The last of a few seconds' values, since a second without events has no latency and no lag. */
export const latestOf = (values: (number | null | undefined)[]) => values.slice(-5).findLast((value) => value != null);
