import { useMutation } from "@tanstack/react-query";
import { ArrowUp, BellRing, SearchX, Send } from "lucide-react";
import { useEffect, useMemo, useReducer, useState } from "react";
import { Link } from "wouter";
import { messageOf } from "../api/client";
import { useTypes } from "../api/networks";
import { useStream } from "../api/stream";
import type { DerivedEvent } from "../api/types";
import { Button, Card, Empty, LinkButton, Missing, Notice, Time, VirtualTable, ZoneName, type Column } from "../design";
import type { Catalog } from "../events/catalog";
import { EventSummary, TypeName } from "../events/values";
import { navigate, networkPath } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";
import { changed, feedOf, maxRows } from "./feed";
import { useChoices } from "./filters";

import { matcher, search, type Filter, type Found } from "./search";

export const Certainty = ({ event }: { event: DerivedEvent }) =>
  typeof event.Certainty === "number" ? `${Math.floor(event.Certainty * 1000 + 1e-9) / 10}%` : <Missing />;

function columnsOf(network: string, catalog: Catalog): Column<DerivedEvent>[] {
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
    { id: "values", header: "Attributes", width: "minmax(0, 1fr)", cell: (event) => <EventSummary event={event} /> },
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

interface Props {
  network: string;
  first: Found;
  filter: Filter;
  paused: boolean;
  onMatches: (events: DerivedEvent[]) => void;
  onReset: () => void;
}

/** Goes on from a search's first page: upwards by the stream, and downwards by further pages. */
export function LiveFeed({ network, first, filter, paused, onMatches, onReset }: Props) {
  const [feed, change] = useReducer(changed, first, feedOf);
  const [reading, setReading] = useState(false);
  const [missed, setMissed] = useState(0);
  // A new table starts at the top, with nobody reading it.
  const [table, renewTable] = useReducer((count: number) => count + 1, 0);
  const { isFiltered, clear } = useChoices();
  const catalog = useTypes();
  const columns = useMemo(() => columnsOf(network, catalog), [network, catalog]);

  const live = useStream(network, first.through, {
    onEvents(events) {
      const arrived = events.filter(matcher(filter));
      change({ arrived });
      onMatches(arrived);
    },
    onMissed: (count) => setMissed((before) => before + count),
    onReset,
  });
  useEffect(() => change({ held: paused || reading }), [paused, reading]);

  const more = useMutation({
    mutationFn: async (below: number) => change({ below, page: await search(network, { ...filter, through: below, limit: 1000 }) }),
  });
  const canGoOn = feed.older > 0 && feed.rows.length < maxRows;
  const goOn = () => more.mutate(feed.older);
  const searchOn = canGoOn && (
    <Button variant="quiet" busy={more.isPending} onClick={goOn}>
      Look further back
    </Button>
  );

  const footer = (
    <>
      <span className="feed-state" role="status" aria-label="Feed" data-live={live && !paused && !reading}>
        {paused ? "Paused" : !live ? "Connecting" : reading ? "Held while you read" : "Live"}
      </span>
      <span className="number">
        {feed.older > 0 ? "The newest " : ""}
        {plural(feed.rows.length, "event")}
        {feed.older > 0 && !canGoOn && ". Narrow the time to see older ones."}
      </span>
      <span className="push bad">{more.error && messageOf(more.error)}</span>
      {searchOn}
    </>
  );

  return (
    <>
      {missed > 0 && <Notice tone="warn">Retention deleted {plural(missed, "event")} before this page could read them.</Notice>}

      <Card flush className="grow feed" footer={footer}>
        {feed.arrived > 0 && (
          <button type="button" className="feed-news number" disabled={paused} onClick={renewTable}>
            <ArrowUp aria-hidden />
            {formatCount(feed.arrived)} new
          </button>
        )}
        {feed.rows.length > 0 ? (
          <VirtualTable
            key={table}
            label="Derived events"
            rows={feed.rows}
            columns={columns}
            rowKey={(event) => event.Cursor}
            onOpen={(event) => navigate(networkPath(network, "alerts", event.Cursor))}
            onNearEnd={() => canGoOn && !more.isPending && !more.isError && feed.rows.length > 20 && goOn()}
            onReading={setReading}
          />
        ) : isFiltered ? (
          <Empty
            icon={SearchX}
            title={canGoOn ? "Nothing recent matches" : "Nothing matches"}
            actions={<Button onClick={clear}>Clear the filters</Button>}
          >
            A new event that does will appear here.
          </Empty>
        ) : (
          <Empty
            icon={BellRing}
            title={filter.except ? "There is no alert yet" : "Nothing has been derived yet"}
            actions={
              <LinkButton icon={Send} href={networkPath(network, "send")}>
                Send an event
              </LinkButton>
            }
          >
            When a rule fires, its event appears here at once.
          </Empty>
        )}
      </Card>
    </>
  );
}
