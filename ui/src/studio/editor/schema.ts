import { textAt, type Node } from "../text/syntax";

/** The part of JSON Schema that the server uses. */
export interface Schema {
  type?: string | string[];
  description?: string;
  default?: string;
  enum?: string[];
  pattern?: string;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  items?: Schema;
  anyOf?: Schema[];
  allOf?: { if: Schema; then: Schema }[];
}

const isChosen = ({ properties = {} }: Schema, object: Node | undefined) =>
  Object.entries(properties).every(([name, { pattern = "" }]) => new RegExp(pattern).test(textAt(object, name)));

/** A schema with its alternatives, and with the cases that the object's choices, such as its epaType, select. */
function unfold(schema: Schema, object?: Node): Schema[] {
  const chosen = schema.allOf?.filter((choice) => isChosen(choice.if, object)).map(({ then }) => then) ?? [];
  return [schema, ...[...(schema.anyOf ?? []), ...chosen].flatMap((part) => unfold(part, object))];
}

const own = ({ properties }: Schema, name: string) => (properties && Object.hasOwn(properties, name) ? [properties[name]!] : []);

function ofMember(schemas: Schema[], name: string) {
  const listed = schemas.flatMap((schema) => own(schema, name));
  return listed.length > 0 ? listed : schemas.flatMap((schema) => schema.additionalProperties ?? []);
}

/** All that the schema says of a node. */
export function schemasOf(root: Schema, node: Node): Schema[] {
  if (!node.parent) return unfold(root, node);
  const outer = schemasOf(root, node.parent);
  return (node.key ? ofMember(outer, node.key.text) : outer.flatMap((schema) => schema.items ?? [])).flatMap((s) => unfold(s, node));
}

/** The plainest form comes first in the server's schema. */
export function describe(schemas: Schema[]) {
  const choices = [...new Set(schemas.flatMap((schema) => schema.enum ?? []))];
  const type = [schemas.find((schema) => schema.type)?.type ?? "string"].flat()[0]!;
  const isDuration = type === "integer" && schemas.some(({ pattern }) => pattern && new RegExp(pattern).test("15m"));
  return {
    type: choices.length > 0 ? "choice" : isDuration ? "duration" : type === "array" ? "list" : type === "string" ? "text" : type,
    choices: type === "boolean" ? ["true", "false"] : choices,
    description: schemas.findLast((schema) => schema.description)?.description,
    fallback: schemas.findLast((schema) => schema.default)?.default,
  };
}

/** The members that an object may have. */
export function fieldsOf(schemas: Schema[]) {
  const names = new Set(schemas.flatMap((schema) => Object.keys(schema.properties ?? {})));
  return [...names].map((name) => ({
    name,
    required: schemas.some((schema) => schema.required?.includes(name)),
    ...describe(ofMember(schemas, name).flatMap((schema) => unfold(schema))),
  }));
}
