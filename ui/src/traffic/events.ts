/** What the screen reads of the events of rules/traffic.json. */

export interface Heard {
  Name: string;
  Cursor: number;
  Certainty?: number;
  /** The OccurrenceTime, in milliseconds. */
  at: number;
  road?: string;
  location?: string;
  sensorId?: string;
  problem_id?: string;
}

export interface Minute extends Heard {
  average_speed: number;
  average_occupancy: number;
}

export interface Limits extends Heard {
  controlType: "auto" | "partial" | "full";
  lowerLimit?: number | null;
  upperLimit?: number | null;
  limitedUntil?: string | null;
  operator?: string;
  note?: string;
}

export interface LimitsChange extends Limits {
  result: "accepted" | "refused" | "expired";
  refusal?: string;
}

export type Reason = "off" | "density" | "coordination" | "queue" | "operator" | "fallback";

export interface RampState extends Limits {
  measuredDensity?: number | null;
  density: number;
  targetDensity: number;
  flow: number;
  passageFlow: number;
  queueLength: number;
  maxQueueLength: number;
  rate: number;
  automaticRate: number;
  holdingFor?: string | null;
  reason: Reason;
  explanation: string;
  fallback: boolean;
  missingSensors?: string[];
}

export interface Fit extends Heard {
  criticalDensity: number;
  capacity: number;
  points: number;
  densities: number[];
  flows: number[];
  band: number[];
}

export interface Weighing extends Heard {
  cause: string;
  upstream: string;
  forecastCertainty: number;
  waitingCost: number;
  travelSaving: number;
  breakEven: number;
  coordinate: boolean;
}

export interface Note extends Heard {
  opened?: string;
  acknowledged?: boolean;
  operator?: string;
  note?: string;
}

export interface Totals extends Heard {
  controlled: boolean;
  travelMinutes: number;
  timeSpent: number;
  delay: number;
  longestWait: number;
  overflowMinutes: number;
}

export interface ByName {
  AverageDensityAndSpeedPerLocationOverInterval: Minute;
  RampState: RampState;
  DayResults: Totals;
  MeteringLimits: LimitsChange;
  FundamentalDiagram: Fit;
  CoordinationWeighed: Weighing;
  ProblemNoted: Note;
  DetectorFault: Heard & { fault: string };
  DetectorRestored: Heard;
  IncidentOrdered: Heard & { minutes: number; operator?: string };
}

export const minutes = "AverageDensityAndSpeedPerLocationOverInterval";

/** These come every period, and are kept for the span of the charts. */
export const periodic = [minutes, "RampState", "DayResults"];

export const problemTypes = [
  "PredictedCongestion",
  "ClearPredictedCongestion",
  "Congestion",
  "ClearCongestion",
  "PossibleIncident",
  "ClearIncident",
  "PredictedRampOverflow",
  "RampOverflow",
  "LimitCausesOverflow",
  "ClearOnRampOverflow",
];

/** These may matter for longer. Each group is asked for apart, so that one cannot crowd another out. */
export const occasional = [
  [...problemTypes, "ProblemNoted"],
  ["FundamentalDiagram"],
  ["CoordinationWeighed"],
  ["MeteringLimits", "IncidentOrdered"],
  ["DetectorFault", "DetectorRestored"],
];

export const allGreen = 1800;

/** A rate as seconds of green in a minute, and back. */
export const greenSeconds = (rate: number) => (rate * 60) / allGreen;
export const rateOf = (seconds: number) => (seconds * allGreen) / 60;
