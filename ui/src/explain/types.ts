// The answers of the explain routes, as server/internal/api/openapi/explain.json describes them.
import type { JsonObject } from "../lib/json";

export interface KeyPart {
  name: string;
  value: string;
}

export interface ExplainedEvent {
  type: string;
  id?: string;
  attributes: JsonObject;
  derivedBy?: string;
}

export interface Note {
  kind: string;
  text: string;
  window?: string;
  alert?: ExplainedEvent;
}

export interface Evidence {
  time: string;
  roles?: string[];
  event: ExplainedEvent;
  notes?: Note[];
  derivation?: Derivation;
}

export interface Derivation {
  agent: string;
  epaType: string;
  version?: number;
  key: KeyPart[];
  text: string;
  notes: Note[];
  behind: Evidence[];
  leftOut: number;
  unknown: number;
}

export interface AlertExplanation {
  cursor?: number;
  alert: Evidence;
  gaps: string[];
}

export interface Step {
  time: string;
  cause: "event" | "timer" | "startup" | "change";
  version?: number;
  event?: ExplainedEvent;
  roles?: string[];
  notes: Note[];
  notesLeftOut?: number;
}

export interface OpenWindow {
  key: KeyPart[];
  since: string;
  until?: string;
  suppressed?: string;
  text: string;
}

export interface KeyExplanation {
  agent: string;
  epaType: string;
  key: KeyPart[];
  from?: string;
  to?: string;
  events: number;
  fired: number;
  steps: Step[];
  leftOut: number;
  verdict: string;
  open: OpenWindow[];
  openLeftOut: number;
  gaps: string[];
}
