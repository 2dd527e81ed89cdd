// The answers of the API, as server/internal/api/openapi describes them.
import type { JsonObject } from "../lib/json";

export type Role = "producer" | "viewer" | "operator" | "admin";

export interface Holder {
  name: string;
  role: Role;
}

export interface ServerFacts {
  version: string;
  needsToken: boolean;
  simulation?: string;
  cluster?: string;
}

export interface Summary {
  name: string;
  version: number;
  state: "running" | "stopped" | "failed" | "moving";
  failure?: string;
  clock: "event" | "arrival";
  time?: string;
  cursor: number;
}

export interface RuleStatus {
  name: string;
  events: number;
  matches: number;
  derived: number;
  failures: number;
  noKey: number;
  overLimit: number;
  suppressed: number;
  evicted: number;
  windows: number;
  timers: number;
  seconds: number;
}

export interface Status extends Summary {
  accepted: number;
  refused: number;
  late: number;
  held: number;
  keys: number;
  defaulted?: Record<string, number>;
  unknown?: Record<string, number>;
  rules: RuleStatus[];
  faults: { rule: string; time: string; message: string; limit: boolean }[];
  adapters: { name: string; role: string; type: string; state: string; reason?: string; waiting: number }[];
  storage: { queued: number; unstored: number; journalBytes: number; journalError?: string; storeError?: string; snapshotError?: string };
  kafka?: KafkaStatus;
}

export interface KafkaCondition {
  state: "active" | "paused" | "failing";
  reason?: string;
}

export interface KafkaStatus {
  reading?: KafkaCondition & { topics: { topic: string; lag: number; lost: number }[] };
  writing?: KafkaCondition & { topics: string[]; written: number; lagSeconds: number };
  warnings?: string[];
}

export interface Attribute {
  name: string;
  description?: string;
  type: "Boolean" | "Integer" | "Double" | "Date" | "String" | "Object";
  dimension?: number;
  path?: string[];
  required?: boolean;
  sensitive?: boolean;
  builtIn?: boolean;
}

export interface EventType {
  name: string;
  description?: string;
  attributes: Attribute[];
}

export interface Rule {
  name: string;
  description?: string;
  kind: string;
  inputs: string[];
  outputs: string[];
  key: string[];
  window?: string;
  definition?: JsonObject;
}

export interface Structure {
  version: number;
  description?: string;
  zone: string;
  types: EventType[];
  rules: Rule[];
  former: string[];
  /** The type that a desk takes its totals from. */
  totals?: string;
}

/** A flat event. Its values are not masked. */
export type FlatEvent = JsonObject & { Name: string };

/** As the stream and the search give it. */
export type DerivedEvent = FlatEvent & { EventId: string; OccurrenceTime: string; Cursor: number };

export interface RecordProblem {
  index: number;
  line: number;
  kind: "refused" | "set aside" | "late";
  reason: string;
}

export interface Receipt {
  accepted: number;
  refused: number;
  late: number;
  unreadable?: string;
  problems?: RecordProblem[];
  warnings?: string[];
  defaulted?: Record<string, number>;
  unknown?: Record<string, number>;
}

export interface Refusal {
  cursor: number;
  received: string;
  source: string;
  line: number;
  kind: RecordProblem["kind"];
  reason: string;
  record?: string;
  withheld?: string;
}
