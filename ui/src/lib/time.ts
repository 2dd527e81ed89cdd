export type Precision = "day" | "minute" | "second" | "milli" | "clock";

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

/** How far a zone's clocks are ahead of UTC, in milliseconds. */
export function zoneOffset(time: number, zone: string) {
  if (zone === "UTC") return 0;
  let format = offsetFormats.get(zone);
  if (!format) offsetFormats.set(zone, (format = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" })));
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** "UTC+1" at a time; without one, "Europe/Berlin", which holds all year. */
export function zoneName(time: number | undefined, zone: string) {
  if (time === undefined) return zone.replaceAll("_", " ");
  const minutes = zoneOffset(time, zone) / 60_000;
  const [hours, rest] = [Math.floor(Math.abs(minutes) / 60), Math.abs(minutes) % 60];
  return minutes === 0 ? "UTC" : `UTC${minutes < 0 ? "−" : "+"}${hours}${rest ? `:${String(rest).padStart(2, "0")}` : ""}`;
}

const parts = { day: [0, 10], minute: [0, 16], second: [0, 19], milli: [0, 23], clock: [11, 19] } as const;

/** "2026-03-01 12:00:00", or with "clock" only "12:00:00". */
export const formatTime = (time: number, zone: string, precision: Precision = "second") =>
  new Date(time + zoneOffset(time, zone))
    .toISOString()
    .replace("T", " ")
    .slice(...parts[precision]);

/** Reads a time on a zone's clocks, as a datetime-local input gives it. It is NaN if that is no time. */
export function parseLocalTime(text: string, zone: string) {
  const onClock = Date.parse(`${text}Z`);
  return Number.isNaN(onClock) ? NaN : onClock - zoneOffset(onClock - zoneOffset(onClock, zone), zone);
}

const units = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

/** "250 ms", "1.5 s", "3 min 20 s", "2 d 4 h" */
export function formatSpan(millis: number) {
  const at = units.findIndex(([, size]) => millis >= size);
  const [unit, next] = [units[at], units[at + 1]];
  if (!unit) return `${Math.round(millis)} ms`;
  if (!next) return `${Math.floor(millis / 100) / 10} s`;
  const rest = Math.floor((millis % unit[1]) / next[1]);
  return `${Math.floor(millis / unit[1])} ${unit[0]}${rest ? ` ${rest} ${next[0]}` : ""}`;
}
