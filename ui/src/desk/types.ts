import type { Coding } from "./countries";

export type State = "new" | "claimed" | "escalated" | "fraud" | "genuine";
export type Act = "claim" | "release" | "escalate" | "fraud" | "genuine" | "reopen" | "note";

export interface Pattern {
  name: string;
  title: string;
  view: "None" | "Steps" | "Places" | "Expiry";
  sentence?: string;
}

export interface Settings {
  noun: string;
  patterns: Pattern[];
  totals: string;
  verdict: string;
  evidence: {
    event: string;
    currency: string;
    countryCodes: Coding;
    countries: boolean;
    terminals: boolean;
    columns: { name: string; title: string; labels: Record<string, string>; otherwise?: string }[];
  };
}

export interface DeskFacts extends Settings {
  now: string;
  status: { behind: number; missed: number; keyless: number; failing: boolean };
}

export interface Row {
  id: number;
  label: string;
  state: State;
  owner?: string;
  version: number;
  rank: number;
  certainty: number;
  amount: number;
  alerts: number;
  patterns: string[];
  country?: string;
  opened: string;
  detected: string;
  closed?: string;
}

export interface List {
  cases: Row[];
  total: number;
  amount: number;
  last: number;
}

export interface Detection {
  pattern: string;
  cursor: number;
  time: string;
  certainty: number;
  evidence: number[];
  missing: number;
  values?: Record<string, string>;
}

export interface Exhibit {
  id?: string;
  time: string;
  amount?: number;
  country?: string;
  terminal?: string;
  expiry?: string;
  details: Record<string, string>;
  patterns?: string[];
}

export interface File extends Row {
  detections: Detection[];
  evidence: Exhibit[];
  full: boolean;
  related: Row[];
  links: { terminal: string; case: Row }[];
  history: { time: string; actor: string; act: Act | "undelivered"; note?: string; waiting?: boolean }[];
}

export interface Split {
  open: number;
  fraud: number;
  genuine: number;
}

export interface Threshold {
  certainty: number;
  alerts: Split;
  cases: Split;
  amount: Split;
}

export interface Quality {
  pattern: string;
  took?: number;
  thresholds: Threshold[];
}

export interface Load {
  cases: Split;
  amount: Split;
  oldest?: string;
  took?: number;
}

export interface Traffic {
  events: number;
  volume: number;
}

export interface Overview {
  all: Load;
  states: Record<"new" | "claimed" | "escalated", number>;
  ages: { atLeast: number; cases: number; amount: number }[];
  analysts: (Load & { name: string })[];
  countries: (Load & { country: string; traffic?: Traffic })[];
  hours: (Traffic & { start: string })[];
  totalled?: string;
}
