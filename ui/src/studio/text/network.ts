// What the studio makes of a draft while it is typed, without the server.
import type { Attribute, EventType, Rule, Structure } from "../../api/types";
import type { Catalog } from "../../events/catalog";
import { oneLine } from "./layout";
import { child, descendants, epnOf, items, named, nameOf, textAt, type Node } from "./syntax";

export const unique = (names: string[]) => [...new Set(names.filter(Boolean))];

export const builtIns: Attribute[] = [
  { name: "OccurrenceTime", type: "Date", builtIn: true, description: "When it happened." },
  { name: "DetectionTime", type: "Date", builtIn: true, description: "The clock when the engine took or derived it." },
  { name: "EventId", type: "String", builtIn: true, description: "The event’s id." },
  { name: "Certainty", type: "Double", builtIn: true, description: "How sure it is, from 0 to 1." },
];

const firstOfEachName = (nodes: Node[]) => unique(nodes.map(nameOf)).map((name) => named(nodes, name)!);

export const contextsOf = (epn: Node | undefined) => items(epn, "contexts").flatMap((kind) => kind.children);

/** The names of a rule's key, or of its context's segmentations. */
export function keyOf(epn: Node | undefined, rule: Node) {
  const context = named(contextsOf(epn), textAt(rule, "context"));
  const segmentations = [...items(context, "segmentationContexts"), ...items(rule, "internalSegmentation")];
  return unique([textAt(rule, "key"), ...items(rule, "key").map(({ text }) => text), ...segmentations.map(nameOf)]);
}

function windowOf(rule: Node) {
  const window = child(rule, "window");
  const [count, within, context] = [textAt(window, "count"), textAt(rule, "within"), textAt(rule, "context")];
  const extent = textAt(window, "gap") || textAt(window, "duration") || textAt(window, "unit") || (count && `${count} events`);
  if (window) return `${textAt(window, "type")} ${extent}`.toLowerCase().trim();
  return within ? `within ${within}` : context ? `in ${context}` : undefined;
}

/** The names of what is sensitive in the draft or the live network, or is computed from such a name. It errs toward masking. */
function sensitiveNames(epn: Node | undefined, live?: Catalog) {
  const declared = items(epn, "events").flatMap((type) => items(type, "attributes"));
  const names = new Set([
    ...declared.filter((attribute) => /^true$/i.test(textAt(attribute, "sensitive"))).map(nameOf),
    ...(live?.structure.types.flatMap((type) => type.attributes.filter((a) => a.sensitive).map((a) => a.name)) ?? []),
  ]);
  const assignments = items(epn, "epas").flatMap((rule) => items(rule, "derivedEvents").flatMap((event) => items(event, "expressions")));
  const computed = [
    ...assignments.map((node) => ({ name: node.key?.text ?? "", node })),
    ...items(epn, "contexts", "segmentation").map((node) => ({ name: nameOf(node), node })),
  ].map(({ name, node }) => ({ name, reads: descendants(node).flatMap(({ text }) => text.match(/(?<=\.)[\p{L}\d_]+/gu) ?? []) }));
  for (let known = 0; known < names.size;) {
    known = names.size;
    for (const { name, reads } of computed) if (reads.some((read) => names.has(read))) names.add(name);
  }
  return names;
}

export function structureOf(source: string, live?: Catalog): Structure {
  const epn = epnOf(source);
  const sensitive = sensitiveNames(epn, live);
  const types = firstOfEachName(items(epn, "events")).map((type): EventType => ({
    name: nameOf(type),
    description: textAt(type, "description") || undefined,
    attributes: firstOfEachName(items(type, "attributes")).map((attribute) => ({
      name: nameOf(attribute),
      type: textAt(attribute, "type") as Attribute["type"],
      sensitive: sensitive.has(nameOf(attribute)),
    })),
  }));
  const declared = new Set(types.map(({ name }) => name));
  const typesIn = (rule: Node, list: string) => unique(items(rule, list).map(nameOf)).filter((name) => declared.has(name));
  const rules = firstOfEachName(items(epn, "epas")).map((rule): Rule => ({
    name: nameOf(rule),
    kind: textAt(rule, "epaType"),
    inputs: typesIn(rule, "inputEvents"),
    outputs: typesIn(rule, "derivedEvents"),
    key: keyOf(epn, rule),
    window: windowOf(rule),
  }));
  const former = live?.structure.types.flatMap((type) => type.attributes.map((a) => a.name)).filter((name) => !sensitive.has(name));
  return { version: 0, zone: "UTC", types, rules, former: former ?? [] };
}

/** The rules whose text is new or differs, spacing aside. */
export function editedRules(before: string, after: string) {
  const old = new Map(items(epnOf(before), "epas").map((rule) => [nameOf(rule), oneLine(before, rule)]));
  const edited = new Map<string, "added" | "changed">();
  for (const rule of items(epnOf(after), "epas")) {
    const was = old.get(nameOf(rule));
    if (was !== oneLine(after, rule)) edited.set(nameOf(rule), was === undefined ? "added" : "changed");
  }
  return edited;
}
