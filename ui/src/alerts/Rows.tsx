import { useMutation } from "@tanstack/react-query";
import { ArrowUp, BellRing, History, SearchX, Send } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useReducer, type ReactNode } from "react";
import { messageOf } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { Button, Card, Empty, LinkButton, Loading, VirtualTable } from "../design";
import { navigate, networkPath } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";
import { useSettled } from "../lib/settled";
import { columnsOf } from "./columns";
import { maxRows, type Change, type Feed } from "./feed";
import { useChoices } from "./filters";
import { search, type Filter } from "./search";

/** With fewer rows than this before its start, a replay asks for more. */
const screenful = 50;

interface Props {
  feed: Feed;
  change: (change: Change) => void;
  filter: Filter;
  onReading: (reading: boolean) => void;
  /** The start of the footer. */
  children: ReactNode;
}

/** A feed's table, which goes on downwards by further pages of the search. */
export function Rows({ feed, change, filter, onReading, children }: Props) {
  const network = useNetwork().name;
  const catalog = useTypes();
  const columns = useMemo(() => columnsOf(network, catalog), [network, catalog]);
  // A new table starts at the top, with nobody reading it.
  const [table, renewTable] = useReducer((count: number) => count + 1, 0);

  const more = useMutation({
    async mutationFn({ older: below, start }: Feed) {
      change({ below, start, page: await search(network, { ...filter, to: start ?? filter.to, through: below, limit: 1000 }) });
    },
  });
  const canGoOn = feed.older > 0 && feed.rows.length < maxRows;
  const goOn = () => more.mutate(feed);
  const isSettled = useSettled(feed.start);
  const fill = useEffectEvent(() => feed.start !== undefined && canGoOn && feed.rows.length < screenful && goOn());
  useEffect(() => void (isSettled && fill()), [isSettled, feed.rewinds]);

  const footer = (
    <>
      {children}
      <span className="number">
        {feed.older > 0 ? "The newest " : ""}
        {plural(feed.rows.length, "event")}
        {feed.older > 0 && !canGoOn && ". Narrow the time to see older ones."}
      </span>
      <span className="push bad">{more.error && messageOf(more.error)}</span>
      {canGoOn && (
        <Button variant="quiet" busy={more.isPending} onClick={goOn}>
          Look further back
        </Button>
      )}
    </>
  );

  return (
    <Card flush className="grow feed" footer={footer}>
      {feed.arrived > 0 && (
        <button type="button" className="feed-news number" onClick={renewTable}>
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
          onNearEnd={() => canGoOn && isSettled && !more.isPending && !more.isError && feed.rows.length > 20 && goOn()}
          onReading={onReading}
        />
      ) : feed.start === undefined ? (
        <NoEvents filter={filter} canGoOn={canGoOn} />
      ) : canGoOn && (more.isPending || !isSettled) ? (
        <Loading />
      ) : (
        <Empty icon={History} title="Nothing before this time">
          Play, and the later events appear here as they did then.
        </Empty>
      )}
    </Card>
  );
}

function NoEvents({ filter, canGoOn }: { filter: Filter; canGoOn: boolean }) {
  const { name } = useNetwork();
  const { isFiltered, clear } = useChoices();
  return isFiltered ? (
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
        <LinkButton icon={Send} href={networkPath(name, "send")}>
          Send an event
        </LinkButton>
      }
    >
      When a rule fires, its event appears here at once.
    </Empty>
  );
}
