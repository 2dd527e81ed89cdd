// The answer of GET /networks/{name}/service. Spans are in milliseconds, rates are per second, and shares run from 0 to 1.

export type LevelName = "latency" | "lag" | "completeness" | "memory";

export interface Timed {
  time: string;
}

export interface Reading extends Timed {
  latency?: number;
  lag?: number;
  rate: number;
  forecast?: number;
  queue: number;
  memory?: number;
  busy: number;
  completeness?: number;
  shed: number;
}

export interface RuleReading {
  rate: number;
  latency?: number;
  busy: number;
  memory?: number;
  windows: number;
}

export interface Rule extends RuleReading {
  name: string;
}

export interface Dial {
  name: string;
  action: "implementation" | "shards" | "parameter" | "shed";
  values: string[];
  usual: string;
  value: string;
  automatic: boolean;
  held: boolean;
}

export interface Entry extends Timed {
  kind: "action" | "advice" | "breach" | "recovery" | "alarm";
  actor: string;
  what: string;
  why?: string;
}

export interface Service {
  declared: boolean;
  mode: "act" | "advise";
  priority: number;
  levels: Partial<Record<LevelName, number>>;
  broken: LevelName[];
  outlook: string;
  dials: Dial[];
  readings: Reading[];
  shed: number;
  rules: Rule[];
  history?: (RuleReading & Timed)[];
  timeline: Entry[];
  advice?: Record<string, string>;
}
