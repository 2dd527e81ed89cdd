import { formatSeconds, formatShort } from "../lib/numbers";

export interface Unit {
  format: (value: number) => string;
  /** The least round value at or above this one, whose half is round too. An axis ends there. */
  ceiling: (value: number) => number;
}

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function decimalCeiling(value: number) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].find((step) => step * power >= value)!;
}

function formatShare(share: number) {
  const percent = 100 * share;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  // Nearly all must not read as all.
  return percent > 99 && percent < 100 ? `${Math.floor(percent * 10) / 10}%` : `${formatShort(percent)}%`;
}

// One unit at a time, since "1 min 40 s" is too long for an axis.
const longUnits = [
  { name: "d", size: 86_400_000, from: 2 * 86_400_000 },
  { name: "h", size: 3_600_000, from: 2 * 3_600_000 },
  { name: "min", size: 60_000, from: 120_000 },
  { name: "s", size: 1000, from: 1000 },
];

const longUnitOf = (value: number) => longUnits.find(({ from }) => value >= from);

export const millis: Unit = {
  format(value) {
    const unit = longUnitOf(value);
    if (unit) return `${threeDigits.format(value / unit.size)} ${unit.name}`;
    return value === 0 ? "0 ms" : formatSeconds(value / 1000);
  },
  ceiling(value) {
    const size = longUnitOf(value)?.size ?? 1;
    return size * decimalCeiling(value / size || 1);
  },
};

/** In powers of 1,000, as a network's budget is written. */
export const bytes: Unit = {
  format(value) {
    const power = Math.min(4, Math.floor(Math.log10(Math.max(value, 1)) / 3));
    return `${threeDigits.format(value / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
  },
  ceiling: (value) => decimalCeiling(value || 1000),
};

/** A rule's share of capacity adds up its shards, and so may pass 1. */
export const share: Unit = { format: formatShare, ceiling: (value) => Math.max(1, Math.ceil(value)) };

export const count: Unit = { format: formatShort, ceiling: (value) => decimalCeiling(value <= 4 ? 4 : value) };

export const perSecond: Unit = { format: (value) => `${formatShort(value)}/s`, ceiling: count.ceiling };
