import { editable } from "./layout";

const maxBytes = 16 << 20;

/** JSON starts with an ASCII character, so without a byte order mark a zero byte gives UTF-16 away. */
function encodingOf([first, second]: Uint8Array) {
  if (first === 0xfe || first === 0) return "utf-16be";
  return first === 0xff || second === 0 ? "utf-16le" : "utf-8";
}

/** The text of a file of rules or tests, without its byte order mark. */
export async function readFile(file: File) {
  if (file.size > maxBytes) throw new Error(`“${file.name}” is larger than the 16 MiB that rules may have`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  let text;
  try {
    text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    text = undefined;
  }
  if (text === undefined || text.includes("\0")) throw new Error(`“${file.name}” is not text in UTF-8 or UTF-16; save it as UTF-8`);
  if (text.trim() === "") throw new Error(`“${file.name}” is empty`);
  return editable(text);
}
