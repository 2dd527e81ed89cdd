import type { Attribute, EventType, FlatEvent, Structure } from "../api/types";
import { seriesColor } from "../charts/colors";
import { isObject, writeJson, type Json } from "../lib/json";

export const dots = "••••";

/** Hides a value. One of 12 characters or more keeps its last four. One that the server has masked keeps what it has. */
export function mask(value: Json): Json {
  if (value === null || value === "") return value;
  if (Array.isArray(value)) return value.map(mask);
  if (isObject(value)) return dots;
  const already = /^(?:\*{8}|[*•]{4}(.{4})?)$/u.exec(String(value));
  if (already) return dots + (already[1] ?? "");
  const characters = [...String(value)];
  return characters.length >= 12 ? dots + characters.slice(-4).join("") : dots;
}

/** Writes the server's masks within a text as the page's. */
export const withDots = (text: string) => text.replaceAll("****", dots);

/** A value as plain text, every digit kept. */
export const textOf = (value: Json | undefined) => (value == null ? "" : typeof value === "string" ? value : writeJson(value));

/** Members that every screen shows in a place of their own. */
const heading = new Set(["Name", "EventId", "OccurrenceTime", "DetectionTime", "Certainty", "Cursor", "Incomplete"]);

/** A network's structure, with the look-ups that showing its events needs. */
export class Catalog {
  /** The types that some rule derives, and those that none does. */
  readonly derived: EventType[];
  readonly inputs: EventType[];
  readonly hasSensitive: boolean;
  private readonly attributes: Map<string, Map<string, Attribute>>;
  private readonly former: Set<string>;

  constructor(readonly structure: Structure) {
    const { types, rules, former } = structure;
    const outputs = new Set(rules.flatMap((rule) => rule.outputs));
    this.derived = types.filter((type) => outputs.has(type.name));
    this.inputs = types.filter((type) => !outputs.has(type.name));
    this.attributes = new Map(types.map((type) => [type.name, new Map(type.attributes.map((a) => [a.name, a]))]));
    const all = types.flatMap((type) => type.attributes);
    this.hasSensitive = all.some((a) => a.sensitive);
    this.former = new Set([...former, ...heading, ...all.filter((a) => a.builtIn).map((a) => a.name)]);
    for (const a of all) if (a.sensitive) this.former.delete(a.name);
  }

  type = (name: string) => this.structure.types.find((type) => type.name === name);

  attribute = (type: string, name: string) => this.attributes.get(type)?.get(name);

  /** The rules that derive a type. */
  sources = (type: string) => this.structure.rules.filter((rule) => rule.outputs.includes(type));

  /** A type's colour, the same on every screen. Inputs are grey. */
  color = (type: string) => seriesColor(this.derived.findIndex(({ name }) => name === type));

  /** An attribute that no known version declares counts as sensitive, since a newer one may say so. */
  isSensitive(type: string, name: string) {
    const declared = this.attribute(type, name);
    return declared ? declared.sensitive === true : !this.former.has(name);
  }

  /** The event as it may be shown or exported. */
  masked<E extends FlatEvent>(event: E): E {
    const members = Object.entries(event).map(([name, value]) => [
      name,
      name !== "Name" && this.isSensitive(event.Name, name) ? mask(value) : value,
    ]);
    return Object.fromEntries(members) as E;
  }

  /** The names of what an event says beyond its type, id, times and certainty. */
  ownNames = (event: FlatEvent) => Object.keys(event).filter((name) => !heading.has(name));
}

/** "Double", or "Double[]" for an array. */
export const typeLabel = ({ type, dimension = 0 }: Attribute) => type + "[]".repeat(dimension);
