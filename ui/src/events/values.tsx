import { Fragment, useState } from "react";
import { useTypes } from "../api/networks";
import type { FlatEvent } from "../api/types";
import { Fact, Facts, Missing, Swatch, Time } from "../design";
import type { Json } from "../lib/json";
import { formatCount } from "../lib/numbers";
import { mask, textOf } from "./catalog";
import "./events.css";

export function TypeName({ name }: { name: string }) {
  return (
    <span className="type-name" title={name}>
      <Swatch color={useTypes().color(name)} />
      <span className="clip">{name}</span>
    </span>
  );
}

interface ValueProps {
  type: string;
  name: string;
  value: Json | undefined;
  /** For one line: long text and arrays are cut, and times are short. */
  brief?: boolean;
}

/** An attribute's value, masked if it is sensitive. Show an event's values only through this or Catalog.masked. */
export function Value({ type, name, value, brief }: ValueProps) {
  const catalog = useTypes();
  if (value == null) return <Missing />;
  if (catalog.isSensitive(type, name)) {
    return (
      <span className="masked" title="Masked, since it is sensitive">
        <Plain value={mask(value)} brief={brief} />
      </span>
    );
  }
  return <Plain value={value} isDate={catalog.attribute(type, name)?.type === "Date"} brief={brief} />;
}

/** Any JSON value, as it is. */
export function Plain({ value, isDate, brief }: { value: Json | undefined; isDate?: boolean; brief?: boolean }) {
  if (value == null) return <Missing />;
  if (Array.isArray(value)) return <List items={value} isDate={isDate} brief={brief} />;
  if (isDate && typeof value === "string")
    return <Time at={value} bare={brief} precision={brief || value.endsWith(".000Z") ? "second" : "milli"} />;
  if (value === "") return <span className="faint">empty</span>;
  const text = textOf(value);
  // The isolation keeps right-to-left text from reordering its neighbours.
  return <bdi>{brief && text.length > 48 ? `${text.slice(0, 40)}…` : text}</bdi>;
}

function List({ items, isDate, brief }: { items: Json[]; isDate?: boolean; brief?: boolean }) {
  const [whole, setWhole] = useState(false);
  if (items.length === 0) return <span className="faint">none</span>;
  const shown = whole ? items : items.slice(0, brief ? 6 : 24);
  const rest = items.length - shown.length;
  const item = (value: Json) => <Plain value={Array.isArray(value) ? textOf(value) : value} isDate={isDate} brief={brief} />;
  if (!brief) {
    return (
      <span className="value-list">
        {shown.map((value, i) => (
          <span key={i}>{item(value)}</span>
        ))}
        {rest > 0 && (
          <button type="button" onClick={() => setWhole(true)}>
            {formatCount(rest)} more
          </button>
        )}
      </span>
    );
  }
  return (
    <>
      {shown.map((value, i) => (
        <Fragment key={i}>
          {i > 0 && ", "}
          {item(value)}
        </Fragment>
      ))}
      {rest > 0 && <span className="faint"> +{formatCount(rest)}</span>}
    </>
  );
}

/** An event's own attributes on a line. Arrays of text and of times, which say least for their length, come last. What differs from `since` stands out. */
export function EventSummary({ event, wrap, since }: { event: FlatEvent; wrap?: boolean; since?: FlatEvent }) {
  const isLong = (name: string) => Number(Array.isArray(event[name]) && typeof event[name][0] === "string");
  const names = useTypes()
    .ownNames(event)
    .sort((a, b) => isLong(a) - isLong(b));
  return (
    <span className={wrap ? "event-summary wraps" : "event-summary"}>
      {names.slice(0, wrap ? undefined : 12).map((name) => (
        <span key={name} className={since && textOf(since[name]) !== textOf(event[name]) ? "differs" : undefined}>
          <span className="faint">{name}</span> <Value type={event.Name} name={name} value={event[name]} brief />{" "}
        </span>
      ))}
    </span>
  );
}

/** All of an event's own attributes, with those that its type declares and it lacks. */
export function EventFacts({ event }: { event: FlatEvent }) {
  const catalog = useTypes();
  const declared = catalog.type(event.Name)?.attributes.filter((a) => !a.builtIn) ?? [];
  const names = [...new Set([...declared.map((a) => a.name), ...catalog.ownNames(event)])];
  if (names.length === 0) return <p className="faint">This type has no attributes of its own.</p>;
  return (
    <Facts>
      {names.map((name) => (
        <Fact key={name} label={name} title={catalog.attribute(event.Name, name)?.description}>
          <Value type={event.Name} name={name} value={Object.hasOwn(event, name) ? event[name] : undefined} />
        </Fact>
      ))}
    </Facts>
  );
}
