import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { messageOf, queries } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { Button, Card, Failure, Loading, Page, toast } from "../design";
import { plural } from "../lib/numbers";
import { createStore } from "../lib/store";
import { ReplayBadge } from "../replay/Transport";
import { useIsReplay } from "../replay/useReplay";
import { spans, TextFilter, TimeFilter, useChoices } from "./filters";
import { Histogram } from "./Histogram";
import { LiveFeed } from "./LiveFeed";
import { exportMatches, search, type Filter } from "./search";

let loads = 0;

export function FeedPage() {
  const network = useNetwork();
  const catalog = useTypes();
  const { choices, isFiltered, clear } = useChoices();
  const isReplay = useIsReplay();
  const now = network.time && network.clock === "event" ? Date.parse(network.time) : Date.now();

  // A desk's totals would bury its alerts, so they come only when they are asked for.
  const { totals } = catalog.structure;
  const except = totals && choices.types.length === 0 && !choices.text ? [totals] : undefined;

  const first = useQuery({
    queryKey: ["feed", network.name, choices, except],
    async queryFn({ signal }) {
      const { text, types, last, from, to } = choices;
      const filter: Filter = { text, types, except, ...(last ? { from: now - spans.get(last)!.millis } : { from, to }) };
      const page = await search(network.name, { ...filter, limit: 300, count: true }, signal);
      return { id: ++loads, filter, page, counts: createStore(page.counts!) };
    },
    placeholderData: keepPreviousData,
    structuralSharing: false,
    refetchOnReconnect: false,
    gcTime: 0,
  });

  const loaded = first.data;

  const saving = useMutation({
    mutationFn: (filter: Filter) => exportMatches(network.name, catalog, filter),
    onSuccess: ({ count, cut }) =>
      toast(
        cut ? `Exported the newest ${plural(count, "event")}. Narrow the time for the others.` : `Exported ${plural(count, "event")}.`,
        cut ? "warn" : "good",
      ),
    onError: (error) => toast(messageOf(error), "bad"),
  });

  return (
    <Page
      title="Alerts"
      badges={isReplay && <ReplayBadge />}
      fill
      actions={
        <Button icon={Download} busy={saving.isPending} disabled={!loaded} onClick={() => saving.mutate(loaded!.filter)}>
          Export
        </Button>
      }
    >
      <div className="toolbar">
        <TextFilter />
        <TimeFilter now={now} />
        {isFiltered && (
          <Button variant="quiet" onClick={clear}>
            Clear
          </Button>
        )}
      </div>
      {loaded && <Histogram source={loaded.counts} filter={loaded.filter} paused={isReplay} />}
      {loaded ? (
        <LiveFeed
          key={loaded.id}
          first={loaded.page}
          filter={loaded.filter}
          counts={loaded.counts}
          onReset={() => void queries.invalidateQueries()}
        />
      ) : (
        <Card flush className="grow">
          {first.error ? <Failure error={first.error} retry={first.refetch} /> : <Loading />}
        </Card>
      )}
    </Page>
  );
}
