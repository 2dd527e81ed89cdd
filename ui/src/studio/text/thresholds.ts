import { contextsOf } from "./network";
import { descendants, items, named, nameOf, textAt, type Node } from "./syntax";

/** A value of a rule that is worth tuning. */
export interface Threshold {
  /** Stays the same while the value is edited. */
  id: string;
  label: string;
  note: string;
  from: number;
  to: number;
  /** What may stand there. */
  form: "number" | "duration" | "times";
  /** It is a whole JSON value, not a part of an expression. */
  node?: Node;
}

const conditions: Record<string, string> = { assertion: "Fires when", filterExpression: "Takes events with", condition: "Only if" };

const fields: Record<string, [note: string, form: Threshold["form"]]> = {
  duration: ["Length of the window", "duration"],
  relativeTime: ["Length of the window", "duration"],
  gap: ["Silence that ends the window", "duration"],
  count: ["Events in the window", "number"],
  within: ["Time for a match", "duration"],
  times: ["Events in the step", "times"],
  trendN: ["Events in the run", "number"],
  suppress: ["Quiet after an alert", "duration"],
};

// Text in quotes is matched only to be passed over. An equality is mostly a code, and no threshold.
const bounds = /'[^']*'|(?:<=?|>=?)\s*(-?\d+(?:\.\d+)?)(?![\w./])/dg;

function inCondition(source: string, node: Node, note: string) {
  const text = source.slice(node.from + 1, node.to - 1);
  return [...text.matchAll(bounds)].flatMap((match) => {
    if (!match.indices?.[1]) return [];
    const [from, to] = match.indices[1];
    const clause = (part: string) => part.split(/\s(?:and|or|xor)\s|&&?|\|\|?/i);
    const [before, after] = [clause(text.slice(0, from)).at(-1)!.trim(), clause(text.slice(to))[0]!.trim()];
    const isEnclosed = before.startsWith("(") && /^\)+$/.test(after);
    return {
      label: isEnclosed ? before.slice(1) : after ? `${before} … ${after}` : before,
      note,
      from: node.from + 1 + from,
      to: node.from + 1 + to,
      form: "number" as const,
    };
  });
}

/** The bounds in a rule's conditions, and its counts and durations with those of its context. Filters matter least, and come last. */
export function thresholdsOf(source: string, epn: Node | undefined, rule: Node): Threshold[] {
  const context = named(contextsOf(epn), textAt(rule, "context"));
  const contexts = [context, ...items(context, "temporalContexts").map((part) => named(contextsOf(epn), nameOf(part)))];
  return [rule, ...contexts.filter((found) => found !== undefined)]
    .flatMap((owner) =>
      descendants(owner).flatMap((node): Omit<Threshold, "id">[] => {
        const name = node.key?.text ?? "";
        if (node.text.trim() === "" || node.parent?.key?.text === "expressions") return [];
        if (Object.hasOwn(conditions, name)) return node.kind === "string" ? inCondition(source, node, conditions[name]!) : [];
        if (!Object.hasOwn(fields, name)) return [];
        const [note, form] = fields[name]!;
        const label = owner !== rule ? `${nameOf(owner)}.${name}` : name === "times" ? `${nameOf(node.parent)} ${name}` : name;
        return [{ label, note: owner === rule ? note : `${note}, in each rule of this context`, form, node, from: node.from, to: node.to }];
      }),
    )
    .sort((a, b) => Number(a.note === conditions.filterExpression) - Number(b.note === conditions.filterExpression))
    .map((threshold, i) => ({ ...threshold, id: `${nameOf(rule)} ${i}` }));
}

const forms = { number: /^-?\d+(\.\d+)?$/, duration: /^(\d+(\.\d+)?(ms|[smhdw])?)+$/, times: /^\d+(\+|-\d+)?$/ };

/** What to write in a threshold's place, or undefined while the value is not yet one of its form. */
export function spell({ form, node }: Threshold, value: string) {
  if (value.length > 20 || !forms[form].test(value)) return undefined;
  return !node || /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value) ? value : `"${value}"`;
}
