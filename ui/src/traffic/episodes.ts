import type { Heard, Note } from "./events";

/** All that was derived about one problem, from its first sign to its all-clear. An id that comes again opens another. */
export interface Problem {
  id: string;
  /** The cursor of its first event. */
  number: number;
  location: string;
  sensorId: string;
  opened: number;
  forecast?: number;
  confirmed?: number;
  incident?: number;
  cleared?: number;
  events: Heard[];
  notes: Note[];
}

const forecasts = ["PredictedCongestion", "PredictedRampOverflow"];

function add(problem: Problem, event: Heard) {
  problem.events.push(event);
  const isOpen = (begin: string, end: string) => problem.events.findLast(({ Name }) => Name === begin || Name === end)?.Name === begin;
  if (forecasts.includes(event.Name)) problem.forecast ??= problem.confirmed === undefined ? event.at : undefined;
  else if (event.Name === "PossibleIncident") problem.incident ??= event.at;
  else if (!event.Name.startsWith("Clear")) problem.confirmed ??= event.at;
  else if (!isOpen("Congestion", "ClearCongestion") && !isOpen("PossibleIncident", "ClearIncident")) problem.cleared = event.at;
}

export function problemsOf(events: Heard[], notes: Note[]) {
  const problems: Problem[] = [];
  const latest = new Map<string, Problem>();
  for (const event of events) {
    const { problem_id: id = "", location = "", sensorId = "" } = event;
    let problem = latest.get(id);
    if (!problem || problem.cleared !== undefined) {
      if (event.Name.startsWith("Clear")) continue;
      problem = { id, number: event.Cursor, location, sensorId, opened: event.at, events: [], notes: [] };
      latest.set(id, problem);
      problems.push(problem);
    }
    add(problem, event);
  }
  const byId = Map.groupBy(problems, ({ id }) => id);
  for (const note of notes) {
    const opened = Date.parse(note.opened ?? "");
    byId
      .get(note.problem_id ?? "")
      ?.find((problem) => !(opened > (problem.cleared ?? Infinity)))
      ?.notes.push(note);
  }
  return problems;
}

export type Stage = "forecast" | "confirmed" | "cleared" | "lapsed";

export function stageAt({ confirmed, incident, cleared }: Problem, at: number): Stage {
  const came = Math.min(confirmed ?? Infinity, incident ?? Infinity) <= at;
  if (cleared !== undefined && cleared <= at) return came ? "cleared" : "lapsed";
  return came ? "confirmed" : "forecast";
}

export const isOpenAt = (problem: Problem, at: number) => problem.opened <= at && at < (problem.cleared ?? Infinity);

export const isOnRamp = ({ events }: Problem) => events.some(({ Name }) => Name.includes("Overflow"));

export function kindOf(problem: Problem) {
  if (problem.events.some(({ Name }) => Name === "LimitCausesOverflow")) return "Overflow from a limit";
  if (isOnRamp(problem)) return "Ramp overflow";
  return problem.incident === undefined ? "Congestion" : "Possible incident";
}

/** How much warning the forecast gave, if there was one and it came true. */
export const leadOf = ({ forecast, confirmed }: Problem) =>
  forecast !== undefined && confirmed !== undefined ? confirmed - forecast : undefined;

export const acknowledgement = ({ notes }: Problem) => notes.find(({ acknowledged }) => acknowledged);
