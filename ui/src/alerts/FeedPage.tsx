import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Download, Pause, Play } from "lucide-react";
import { useState } from "react";
import { messageOf } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { Button, Card, Failure, Loading, Page, toast } from "../design";
import { useHotkey } from "../lib/hotkey";
import { plural } from "../lib/numbers";
import { spans, TextFilter, TimeFilter, useChoices } from "./filters";
import { LiveFeed } from "./LiveFeed";
import { exportMatches, search, type Filter } from "./search";

let loads = 0;

export function FeedPage() {
  const network = useNetwork();
  const catalog = useTypes();
  const { choices, isFiltered, clear } = useChoices();
  const [paused, setPaused] = useState(false);
  const now = network.time && network.clock === "event" ? Date.parse(network.time) : Date.now();
  useHotkey("p", () => setPaused(!paused));

  const first = useQuery({
    queryKey: ["feed", network.name, choices],
    async queryFn({ signal }) {
      const { text, types, last, from, to } = choices;
      const filter: Filter = last ? { text, types, from: now - spans.get(last)!.millis } : { text, types, from, to };
      return { id: ++loads, filter, page: await search(network.name, { ...filter, limit: 300, count: true }, signal) };
    },
    placeholderData: keepPreviousData,
    structuralSharing: false,
    refetchOnReconnect: false,
    gcTime: 0,
  });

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
      fill
      actions={
        <>
          <Button
            icon={paused ? Play : Pause}
            variant={paused ? "primary" : undefined}
            aria-keyshortcuts="p"
            onClick={() => setPaused(!paused)}
          >
            {paused ? "Resume" : "Pause"}
          </Button>
          <Button icon={Download} busy={saving.isPending} disabled={!first.data} onClick={() => saving.mutate(first.data!.filter)}>
            Export
          </Button>
        </>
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
      {first.data ? (
        <LiveFeed
          key={first.data.id}
          network={network.name}
          first={first.data.page}
          filter={first.data.filter}
          paused={paused}
          onReset={() => void first.refetch()}
        />
      ) : (
        <Card flush className="grow">
          {first.error ? <Failure error={first.error} retry={first.refetch} /> : <Loading />}
        </Card>
      )}
    </Page>
  );
}
