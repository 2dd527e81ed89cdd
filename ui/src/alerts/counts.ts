import type { DerivedEvent } from "../api/types";
import type { Bar, Counts } from "./search";

// As on the server, which makes the first counts.
const maxBars = 120;
const steps = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 24 * 3600].map((seconds) => seconds * 1000);

export const startOf = (time: number, step: number) => Math.floor(time / step) * step;

export const spanOf = (bars: Bar[]) =>
  bars.reduce(([first, last], { time }) => [Math.min(first, time), Math.max(last, time)] as const, [Infinity, -Infinity] as readonly [
    number,
    number,
  ]);

/** Adds events to the counts, and joins bars once there are too many. */
export function withEvents(counts: Counts, events: DerivedEvent[]): Counts {
  const all = [...counts.bars, ...events.map((event) => ({ time: Date.parse(event.OccurrenceTime), type: event.Name, count: 1 }))];
  const [first, last] = spanOf(all);
  let { step } = counts;
  while (startOf(last, step) - startOf(first, step) >= maxBars * step) step = steps[steps.indexOf(step) + 1 || steps.length] ?? step * 2;
  const joined = new Map<string, Bar>();
  for (const { type, count, ...bar } of all) {
    const time = startOf(bar.time, step);
    joined.set(`${time} ${type}`, { time, type, count: count + (joined.get(`${time} ${type}`)?.count ?? 0) });
  }
  return { ...counts, step, bars: [...joined.values()] };
}
