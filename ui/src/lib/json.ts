import { LosslessNumber, parse, stringify } from "lossless-json";

/** A number that a double would change is a LosslessNumber. `String(value)` gives its digits. */
export type Json = null | boolean | number | LosslessNumber | string | Json[] | JsonObject;
export interface JsonObject {
  [name: string]: Json;
}

export const isNumber = (value: unknown): value is number | LosslessNumber => typeof value === "number" || value instanceof LosslessNumber;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);

export const readNumber = (text: string) =>
  /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? new LosslessNumber(text) : Number(text);

/** JSON.parse, but a 64-bit integer keeps its digits. */
export function parseJson(text: string): unknown {
  // eslint-disable-next-line no-restricted-syntax -- the native parser is far quicker, and exact below 16 digits
  if (!/(?:^|[:,[])\s*-?\d{16}/.test(text)) return JSON.parse(text);
  return parse(text, null, { parseNumber: readNumber, onDuplicateKey: ({ newValue }) => newValue });
}

export const writeJson = (value: unknown, indent?: number) => stringify(value, null, indent) ?? "null";
