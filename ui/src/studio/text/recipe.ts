import { append, spread } from "./layout";
import { child, epnOf, items, named, nameOf, parse, textAt, type Node } from "./syntax";

/** Adds to the list at a path under epn, and makes the list if it is not there. */
function addTo(draft: string, path: string[], write: (indent: string) => string): string {
  const list = child(epnOf(draft), ...path);
  if (list?.kind === "array") return append(draft, list, write);
  if (list) throw new Error(`the draft’s “${path.join(".")}” is not a list`);
  const [holder, name] = [child(epnOf(draft), ...path.slice(0, -1)), path.at(-1)];
  if (!holder)
    return addTo(
      append(draft, epnOf(draft)!, () => `"${path[0]}": {}`),
      path,
      write,
    );
  return addTo(
    append(draft, holder, () => `"${name}": []`),
    path,
    write,
  );
}

/** They are not made required, which would turn away the events that producers send today. */
function addAttributes(draft: string, source: string, type: Node) {
  for (const attribute of items(type, "attributes")) {
    const own = named(items(epnOf(draft), "events"), nameOf(type))!;
    const existing = named(items(own, "attributes"), nameOf(attribute));
    if (existing) continue;
    const members = attribute.children.filter(({ key }) => key?.text !== "required");
    const write = (indent: string) => spread(source, { ...attribute, children: members }, indent);
    const list = child(own, "attributes");
    draft = list?.kind === "array" ? append(draft, list, write) : append(draft, own, (indent) => `"attributes": [${write(indent)}]`);
  }
  return draft;
}

/** A draft with a recipe's rules and all that they need. A type of the same name is shared, and gains the attributes that it lacks. */
export function addRecipe(draft: string, source: string) {
  const recipe = epnOf(source);
  if (!parse(draft).whole || epnOf(draft)?.kind !== "object")
    throw new Error("mend the draft’s JSON first, so that the recipe has a place");
  const syntax = (epn?: Node) => textAt(epn, "expressions").toLowerCase() || "proton";
  if (syntax(recipe) !== syntax(epnOf(draft))) throw new Error("its expressions are in another syntax than this network’s");
  const lists = [["events"], ["tables"], ...items(recipe, "contexts").map(({ key }) => ["contexts", key!.text]), ["epas"]];
  for (const path of lists) {
    for (const item of items(recipe, ...path)) {
      if (!named(items(epnOf(draft), ...path), nameOf(item))) draft = addTo(draft, path, (indent) => spread(source, item, indent));
      else if (path[0] === "events") draft = addAttributes(draft, source, item);
      else if (path[0] === "epas") throw new Error(`the draft already has a rule “${nameOf(item)}”; rename that one first`);
    }
  }
  return draft;
}

/** What stands before a file's first case applies to all of its cases, so the added ones each get a copy. */
export function addCases(tests: string, added: string) {
  const caseLine = /^[ \t]*case\b.*\n/gm;
  if (tests.search(caseLine) < 0) return added;
  const start = Math.max(0, added.search(caseLine));
  const shared = added.slice(0, start).match(/^[ \t]*(?:start|default|table|ignore)\b.*\n/gm) ?? [];
  return `${tests.trimEnd()}\n\n${added.slice(start).replace(caseLine, (line) => line + shared.map((step) => `  ${step}`).join(""))}`;
}

export const template = `{
  "epn": {
    "name": "my-network",
    "events": [
      {"name": "Reading", "attributes": [{"name": "value", "type": "Double"}]},
      {"name": "Alert", "attributes": [{"name": "value", "type": "Double"}]}
    ],
    "epas": [
      {
        "name": "TooHigh",
        "epaType": "Basic",
        "inputEvents": [{"name": "Reading", "filterExpression": "Reading.value > 100"}],
        "derivedEvents": [{"name": "Alert", "expressions": {"value": "Reading.value"}}]
      }
    ]
  }
}
`;

export const templateTests = `case a high reading
  Reading value=150
  expect Alert value=150

case a reading at the limit
  Reading value=100
  expect nothing
`;
