const grouped = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/** 1,234,567 */
export const formatCount = (count: number) => grouped.format(count);

/** 0.25, 12, 1,234, 1.23M */
export const formatShort = (value: number) =>
  Math.abs(value) >= 100_000 ? compact.format(value) : Math.abs(value) >= 10 ? grouped.format(Math.round(value)) : rough.format(value);

/** In five characters at most: 0.25, 12, 1.23K */
export const formatTiny = (value: number) => (Math.abs(value) >= 1000 ? compact.format(value) : formatShort(value));

/** "1 rule", "2 rules" */
export const plural = (count: number, one: string, many = `${one}s`) => `${formatCount(count)} ${count === 1 ? one : many}`;

export function formatSeconds(seconds: number) {
  if (seconds >= 1) return `${formatShort(seconds)} s`;
  if (seconds >= 1e-3) return `${formatShort(seconds * 1e3)} ms`;
  return seconds >= 1e-6 ? `${formatShort(seconds * 1e6)} µs` : `${formatShort(seconds * 1e9)} ns`;
}

export function formatBytes(bytes: number) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${formatShort(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
