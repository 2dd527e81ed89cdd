// The names that a draft declares, and which of them may stand where.
import { builtIns, contextsOf, keyOf } from "../text/network";
import { ancestry, child, items, named, nameOf, pathOf, textAt, within, type Node } from "../text/syntax";

export interface Name {
  label: string;
  detail: string;
  help?: string;
  /** What may follow a dot. */
  members?: Name[];
}

const epnAround = (node: Node) => child(ancestry(node)[0], "epn");

const declared = (nodes: Node[], detail: string): Name[] =>
  nodes.filter(nameOf).map((node) => ({ label: nameOf(node), detail, help: textAt(node, "description") }));

const once = (names: Name[]) => [...new Map(names.filter(({ label }) => label).map((name) => [name.label, name])).values()];

function attributesOf(epn: Node | undefined, ...types: string[]): Name[] {
  const attributes = types.flatMap((type) => items(named(items(epn, "events"), type), "attributes"));
  return once(attributes.map((a) => ({ label: nameOf(a), detail: textAt(a, "type"), help: textAt(a, "description") })));
}

function event(epn: Node | undefined, label: string, detail: string, types: string[], help?: string): Name {
  const engines = builtIns.map(({ name, type, description }) => ({ label: name, detail: type, help: description }));
  return { label, detail, help, members: once([...engines, ...attributesOf(epn, ...types)]) };
}

const operandName = (operand: Node) => textAt(operand, "alias") || nameOf(operand);

const operandsOf = (epn: Node | undefined, operands: Node[]) =>
  operands.map((operand) =>
    event(
      epn,
      operandName(operand),
      nameOf(operand),
      [nameOf(operand)],
      textAt(named(items(epn, "events"), nameOf(operand)), "description"),
    ),
  );

function stepsOf(epn: Node | undefined, rule: Node | undefined) {
  const operands = items(rule, "inputEvents");
  const typeOf = (step: Node) => nameOf(operands.find((operand) => operandName(operand) === textAt(step, "event")) ?? operands[0]);
  return items(rule, "steps")
    .flatMap((step) => [step, ...items(step, "anyOf")])
    .filter((step) => !child(step, "not"))
    .map((step) => event(epn, nameOf(step) || textAt(step, "event"), "step", [step, ...items(step, "anyOf")].map(typeOf)));
}

const isContribution = (node: Node) => node.parent !== undefined && pathOf(node.parent) === "epn.epas.computedVariables";

export function isExpression(node: Node) {
  const path = pathOf(node);
  if (node.kind !== "string" || !node.key || /^epn\.(producers|consumers|tables\.rows)\./.test(path)) return false;
  if (isContribution(node)) return !/^(name|aggregationType|percentile|alpha|halfLife|description|created\w+)$/.test(node.key.text);
  return /\.(filterExpression|assertion|condition|expression|defaultValue)$|\.derivedEvents\.expressions\./.test(path);
}

/** What an expression may read. */
export function scopeOf(node: Node): Name[] {
  const [epn, rule, operand] = [epnAround(node), within(node, "epn.epas"), within(node, "epn.epas.inputEvents")];
  if (node.key?.text === "defaultValue") return [];
  if (!rule || operand) return operandsOf(epn, [operand ?? node.parent!]);
  const kind = textAt(rule, "epaType").toLowerCase();
  const types = items(rule, "inputEvents").map(nameOf);
  const events = [...operandsOf(epn, items(rule, "inputEvents")), ...stepsOf(epn, rule)];
  if (isContribution(node)) return once(events.filter(({ label }) => label === node.key?.text));

  const derives = within(node, "epn.epas.derivedEvents") !== undefined;
  const names = kind === "absence" || (kind === "aggregate" && !derives) ? [] : events;
  for (const variable of items(rule, "computedVariables")) {
    names.push({ label: nameOf(variable), detail: textAt(variable, "aggregationType"), help: "A computed variable of this rule." });
  }
  if (kind === "aggregate" && !/^deferred$/i.test(textAt(rule, "evaluationPolicy"))) {
    names.unshift(event(epn, "current", "event", types, "The event in hand."));
  }
  if (kind === "pattern") {
    names.unshift(event(epn, "first", "event", types, "The match’s first event."));
    names.unshift(...["previous", "last"].map((label) => event(epn, label, "event", types, "The last event that the match has taken.")));
  }
  if (kind === "trend" && derives) {
    const members = [
      { label: "count", detail: "Integer", help: "The length of the run." },
      { label: "participants", detail: "array", help: "The run’s events." },
    ];
    names.push({ label: "trend", detail: "run", members });
  }
  if (kind !== "basic" && derives) {
    const members: Name[] = keyOf(epn, rule).map((label) => ({ label, detail: "key", help: "This part of the key, as text." }));
    if (kind !== "pattern") {
      members.push({ label: "windowStart", detail: "Date", help: "When the window began." });
      members.push({ label: "windowSize", detail: "Integer", help: "The milliseconds since the window began." });
    }
    names.push({ label: "context", detail: "window", help: "The window and its key.", members });
  }
  return once(names);
}

export const tablesOf = (node: Node) =>
  items(epnAround(node), "tables").map((table) => ({
    ...declared([table], "table")[0]!,
    members: declared(items(table, "columns"), "column"),
  }));

/** The declared names that a field may refer to. */
export function referencesOf(node: Node): Name[] {
  const [epn, rule, path] = [epnAround(node), within(node, "epn.epas"), pathOf(node)];
  const contexts = (...kinds: string[]) => kinds.flatMap((kind) => declared(items(epn, "contexts", kind), `${kind} context`));
  const operands = items(rule, "inputEvents");
  const ends = (pattern: RegExp) => pattern.test(path);
  if (ends(/\.(inputEvents|derivedEvents|initiators|terminators|participantEvents|detections|consumers\.events)\.name$/)) {
    return declared(items(epn, "events"), "event type");
  }
  if (ends(/^epn\.epas\.context$/)) return contextsOf(epn).length > 0 ? contexts("composite", "temporal") : [];
  if (ends(/\.temporalContexts\.name$/)) return contexts("temporal");
  if (ends(/\.(segmentationContexts|internalSegmentation)\.name$/)) return contexts("segmentation");
  if (ends(/^epn\.epas\.key$/)) return [...attributesOf(epn, ...operands.map(nameOf)), ...contexts("segmentation")];
  if (ends(/\.inputEvents\.key$/)) return attributesOf(epn, nameOf(within(node, "epn.epas.inputEvents")));
  if (ends(/^epn\.epas\.(steps|unless)\.(.*\.)?(event|not)$/)) return operandsOf(epn, operands);
  if (ends(/^epn\.epas\.resumeAt$/)) return stepsOf(epn, rule);
  if (ends(/^epn\.tables\.key$/)) return declared(items(node.parent, "columns"), "column");
  return [];
}

/** The members of an object that the draft names, and the schema cannot. */
export function namedMembersOf(object: Node): Name[] {
  const [epn, rule] = [epnAround(object), within(object, "epn.epas")];
  switch (pathOf(object)) {
    case "epn.epas.derivedEvents.expressions":
      return attributesOf(epn, nameOf(object.parent));
    case "epn.epas.computedVariables":
      return once(child(rule, "steps") ? stepsOf(epn, rule) : operandsOf(epn, items(rule, "inputEvents")));
    case "epn.tables.rows":
      return declared(items(within(object, "epn.tables"), "columns"), "column");
    default:
      return [];
  }
}
