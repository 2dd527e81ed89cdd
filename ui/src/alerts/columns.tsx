import { Link } from "wouter";
import type { DerivedEvent } from "../api/types";
import { Badge, Missing, Time, ZoneName, type Column } from "../design";
import type { Catalog } from "../events/catalog";
import { EventSummary, TypeName } from "../events/values";
import { networkPath } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";
import { omittedFor } from "./feed";

export const Certainty = ({ event }: { event: DerivedEvent }) =>
  typeof event.Certainty === "number" ? `${Math.floor(event.Certainty * 1000 + 1e-9) / 10}%` : <Missing />;

export const Incomplete = ({ event }: { event: DerivedEvent }) =>
  event.Incomplete === true && (
    <Badge tone="warn" title="The server shed load, and events that belong to this result may have been among it">
      incomplete
    </Badge>
  );

function Attributes({ event }: { event: DerivedEvent }) {
  const omitted = omittedFor.get(event);
  return (
    <span className="feed-values">
      <Incomplete event={event} />
      {omitted && <Badge title={`It stands for ${plural(omitted, "earlier event")} of its slice`}>+{formatCount(omitted)}</Badge>}
      <EventSummary event={event} />
    </span>
  );
}

export function columnsOf(network: string, catalog: Catalog): Column<DerivedEvent>[] {
  const longest = Math.max(12, ...catalog.derived.map(({ name }) => name.length));
  return [
    {
      id: "time",
      header: (
        <>
          Time (<ZoneName />)
        </>
      ),
      width: "144px",
      cell: (event) => (
        <Link className="feed-link" href={networkPath(network, "alerts", event.Cursor)} tabIndex={-1}>
          <Time at={event.OccurrenceTime} bare />
        </Link>
      ),
    },
    { id: "type", header: "Type", width: `min(26%, ${24 + 7.5 * longest}px)`, cell: (event) => <TypeName name={event.Name} /> },
    { id: "values", header: "Attributes", width: "minmax(0, 1fr)", cell: (event) => <Attributes event={event} /> },
    {
      id: "certainty",
      header: "Certainty",
      width: "60px",
      right: true,
      cell: (event) => (
        <span className="soft">
          <Certainty event={event} />
        </span>
      ),
    },
  ];
}
