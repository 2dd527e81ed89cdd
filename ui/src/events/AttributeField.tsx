import type { Attribute } from "../api/types";
import { Field, Input, Select } from "../design";
import { useZone } from "../frame/preferences";
import { parseJson, readNumber, type Json } from "../lib/json";
import { parseLocalTime } from "../lib/time";
import { typeLabel } from "./catalog";
import "./events.css";

/** What has been typed, by attribute. */
export type Draft = ReadonlyMap<string, string>;

function valueOf({ type, dimension }: Attribute, typed: string, zone: string): Json {
  const text = typed.trim();
  if (dimension || type === "Object") {
    let value;
    try {
      value = parseJson(text) as Json;
    } catch {
      value = undefined;
    }
    if (value === undefined || (dimension && !Array.isArray(value)))
      throw new Error(dimension ? "Write a JSON array, such as [1, 2]." : 'Write JSON, such as {"a": 1}.');
    return value;
  }
  switch (type) {
    case "Boolean":
      return text === "true";
    case "Integer":
      if (!/^[-+]?\d+$/.test(text)) throw new Error("Write a whole number.");
      if (BigInt.asIntN(64, BigInt(text)) !== BigInt(text)) throw new Error("This does not fit in 64 bits.");
      return readNumber(String(BigInt(text)));
    case "Double":
      if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) || !Number.isFinite(Number(text)))
        throw new Error("Write a number, such as 12.5.");
      return Number(text);
    case "Date":
      if (Number.isNaN(parseLocalTime(text, zone))) throw new Error("Give a date and a time.");
      return new Date(parseLocalTime(text, zone)).toISOString();
    default:
      return typed;
  }
}

/** Reads a form. An empty field is left out, so that the attribute takes its default. */
export function readDraft(attributes: Attribute[], draft: Draft, zone: string) {
  const values: [string, Json][] = [];
  const errors = new Map<string, string>();
  for (const attribute of attributes) {
    const typed = draft.get(attribute.name) ?? "";
    try {
      if (typed !== "") values.push([attribute.name, valueOf(attribute, typed, zone)]);
      else if (attribute.required) errors.set(attribute.name, "This is required.");
    } catch (error) {
      errors.set(attribute.name, (error as Error).message);
    }
  }
  return { values: Object.fromEntries<Json>(values), errors };
}

interface Props {
  attribute: Attribute;
  text?: string;
  error?: string;
  disabled?: boolean;
  onChange: (text: string) => void;
}

/** The control that suits an attribute's type. A sensitive value can be read only while it is being typed. */
export function AttributeField({ attribute, text = "", error, disabled, onChange }: Props) {
  const zone = useZone();
  const { name, type, dimension, required, sensitive, description } = attribute;
  const plain = dimension ? undefined : type;
  const notes = [plain === "Date" ? `Date, ${zone}` : typeLabel(attribute), required && "required", sensitive && "sensitive"].filter(
    Boolean,
  );
  const shared = { value: text, disabled, onChange: ({ target }: { target: { value: string } }) => onChange(target.value) };
  return (
    <Field
      label={
        <>
          {name} <span className="attribute-notes">{notes.join(" · ")}</span>
        </>
      }
      hint={description}
      error={error}
    >
      {(wiring) =>
        plain === "Boolean" ? (
          <Select {...wiring} {...shared}>
            <option value="" aria-label="Not given" />
            <option>true</option>
            <option>false</option>
          </Select>
        ) : plain === "Date" ? (
          <Input {...wiring} {...shared} className={text ? undefined : "faint"} type="datetime-local" step={1} max="9999-12-31T23:59:59" />
        ) : (
          <Input
            {...wiring}
            {...shared}
            className={sensitive ? "concealed" : undefined}
            autoComplete="off"
            spellCheck={false}
            placeholder={dimension ? "[…]" : undefined}
          />
        )
      }
    </Field>
  );
}
