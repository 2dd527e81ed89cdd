import type { Meter, Rate } from "../api/meter";
import type { RuleStatus, Status } from "../api/types";
import type { Catalog } from "../events/catalog";

const byName = new WeakMap<Status, Map<string, RuleStatus>>();

function ruleIn(status: Status, name: string) {
  if (!byName.has(status)) byName.set(status, new Map(status.rules.map((rule) => [rule.name, rule])));
  return byName.get(status)!.get(name);
}

export const total = (status: Status, counter: Exclude<keyof RuleStatus, "name">) =>
  status.rules.reduce((sum, rule) => sum + rule[counter], 0);

export function ruleNumbers(meter: Meter, name: string) {
  const status = meter.status && ruleIn(meter.status, name);
  return {
    status,
    input: meter.rate((sample) => ruleIn(sample, name)?.events),
    output: meter.rate((sample) => ruleIn(sample, name)?.derived),
    /** Seconds for each event. */
    cost: status?.events && status.seconds ? status.seconds / status.events : undefined,
  };
}

/** The server counts by rule and not by type, so a type has a rate only where those counts decide it. */
export function typeRate(catalog: Catalog, meter: Meter, name: string): Rate | undefined {
  const sources = catalog.sources(name);
  if (sources.length === 0) {
    if (catalog.inputs.length === 1) return meter.rate((status) => status.accepted);
    const readers = catalog.structure.rules.filter(({ inputs }) => inputs.length === 1 && inputs[0] === name);
    return readers.length > 0
      ? meter.rate((status) => Math.max(...readers.map((rule) => ruleIn(status, rule.name)?.events ?? 0)))
      : undefined;
  }
  const count = derivedCounter(catalog, name);
  return count && meter.rate(count);
}

/** Counts the events of a derived type, unless one of its rules derives others too. */
export function derivedCounter(catalog: Catalog, name: string) {
  const sources = catalog.sources(name);
  if (sources.length === 0 || sources.some(({ outputs }) => outputs.length > 1)) return undefined;
  return (status: Status) => sources.reduce((sum, rule) => sum + (ruleIn(status, rule.name)?.derived ?? 0), 0);
}
