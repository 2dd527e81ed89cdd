/** A JSON value with its place in the text. */
export interface Node {
  kind: "object" | "array" | "string" | "bare" | "missing";
  from: number;
  to: number;
  /** A string's content, or a bare word such as a number. */
  text: string;
  children: Node[];
  parent?: Node;
  /** The name of a member. */
  key?: Node;
}

export interface Parsed {
  root: Node;
  /** False if something had to be guessed. */
  whole: boolean;
}

const maxDepth = 200;
const token = /"(?:[^"\\\n]|\\.)*"?|[{}[\],:]|[^\s{}[\],:"]+/g;
const isClosed = /^"(?:[^"\\]|\\.)*"$/;
const escapes: Record<string, string> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f" };

const unescape = (text: string) =>
  text.replace(/\\(?:u([\da-f]{4})|(.))/gi, (_, code?: string, plain: string = "") =>
    code ? String.fromCharCode(parseInt(code, 16)) : (escapes[plain] ?? plain),
  );

/** Reads what it can of JSON that is being typed. It never fails: to judge the text is the server's job. */
function read(source: string): Parsed {
  const tokens = [...source.matchAll(token)];
  let [at, end, whole] = [0, 0, true];
  const peek = (ahead = 0) => tokens[at + ahead]?.[0] ?? "";
  const isWord = (ahead = 0) => /^[^{}[\],:]/.test(peek(ahead));

  function take() {
    const { 0: text, index } = tokens[at++]!;
    end = index + text.length;
    return { text, from: index, to: end };
  }

  function missing(): Node {
    whole = false;
    return { kind: "missing", from: end, to: tokens[at]?.index ?? source.length, text: "", children: [] };
  }

  function word(): Node {
    const { text, from, to } = take();
    if (!text.startsWith('"')) return { kind: "bare", from, to, text, children: [] };
    const closed = isClosed.test(text);
    whole &&= closed;
    return { kind: "string", from, to, text: unescape(text.slice(1, closed ? -1 : undefined)), children: [] };
  }

  function member(depth: number): Node {
    const key = word();
    whole &&= key.kind === "string";
    if (peek() !== ":") return { ...missing(), to: key.to, key };
    take();
    return Object.assign(isWord() && peek(1) === ":" ? missing() : value(depth), { key });
  }

  function value(depth: number): Node {
    if (isWord()) return word();
    if (!/^[{[]/.test(peek()) || depth > maxDepth) return missing();
    const { text: opener, from } = take();
    const node: Node = { kind: opener === "{" ? "object" : "array", from, to: source.length, text: "", children: [] };
    while (peek() !== "" && !/^[}\]]/.test(peek())) {
      const before = at;
      const child = node.kind === "array" ? value(depth + 1) : isWord() ? member(depth + 1) : undefined;
      if (child) node.children.push(Object.assign(child, { parent: node }));
      whole &&= at > before && /^[,}\]]/.test(peek());
      if (peek() === "," || at === before) take();
    }
    if (peek() === (opener === "{" ? "}" : "]")) node.to = take().to;
    else node.to = missing().to;
    return node;
  }

  const root = value(0);
  return { root, whole: whole && at === tokens.length };
}

const recent = new Map<string, Parsed>();

/** The editor, the graph and the panels all ask about the same few texts. */
export function parse(source: string) {
  const parsed = recent.get(source) ?? read(source);
  recent.delete(source);
  recent.set(source, parsed);
  if (recent.size > 4) recent.delete(recent.keys().next().value!);
  return parsed;
}

export const child = (node: Node | undefined, ...path: string[]) =>
  path.reduce((at, name) => at?.children.find(({ key }) => key?.text === name), node);

export const textAt = (node: Node | undefined, ...path: string[]) => {
  const found = child(node, ...path);
  return found?.kind === "bare" && found.text === "null" ? "" : (found?.text.trim() ?? "");
};

export const items = (node: Node | undefined, ...path: string[]) => child(node, ...path)?.children ?? [];

export const nameOf = (node: Node | undefined) => textAt(node, "name");

export const named = (nodes: Node[], name: string) => nodes.find((node) => nameOf(node) === name);

/** The network of a text. */
export const epnOf = (source: string) => child(parse(source).root, "epn");

/** A node and those around it, the outermost first. */
export const ancestry = (node: Node): Node[] => (node.parent ? [...ancestry(node.parent), node] : [node]);

/** The members' names on the way to a node, as in "epn.epas.inputEvents.name". */
export const pathOf = (node: Node) =>
  ancestry(node)
    .flatMap(({ key }) => key?.text ?? [])
    .join(".");

export const descendants = (node: Node): Node[] => [node, ...node.children.flatMap(descendants)];

export const holds = ({ kind, from, to }: Node, position: number) =>
  kind === "bare" || kind === "missing" ? from <= position && position <= to : from < position && position < to;

/** The innermost value at a position, or the one whose name is there. */
export function nodeAt(node: Node, position: number): Node {
  const inner = node.children.find((next) => holds(next, position) || (next.key && holds(next.key, position)));
  return inner ? nodeAt(inner, position) : node;
}

/** The item of a list, such as "epn.epas", that a node lies in. */
export const within = (node: Node, list: string) => ancestry(node).find(({ key, parent }) => !key && parent && pathOf(parent) === list);
