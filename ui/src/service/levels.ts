import type { LevelName } from "./types";
import { bytes, millis, share, type Unit } from "./units";

export interface Level {
  name: LevelName;
  label: string;
  unit: Unit;
  bound: "at most" | "at least";
}

export const levels: Level[] = [
  { name: "latency", label: "Latency", unit: millis, bound: "at most" },
  { name: "lag", label: "Lag", unit: millis, bound: "at most" },
  { name: "completeness", label: "Completeness", unit: share, bound: "at least" },
  { name: "memory", label: "Memory", unit: bytes, bound: "at most" },
];
