import { useEffect, useReducer, useState } from "react";
import { useNetwork, useTypes } from "../api/networks";
import { useStream } from "../api/stream";
import { Notice } from "../design";
import { formatCount, plural } from "../lib/numbers";
import { useStore, type Store } from "../lib/store";
import { Transport } from "../replay/Transport";
import { useReplay, type Replay } from "../replay/useReplay";
import { spanOf, withEvents } from "./counts";
import { changed, feedOf, omittedFor } from "./feed";
import { Rows } from "./Rows";
import { matcher, type Counts, type Filter, type Found } from "./search";

/** How far the stream may be behind the network's clock. A pause must not fall after an event that is still on its way. */
const streamLag = 2000;

interface Props {
  first: Found;
  filter: Filter;
  counts: Store<Counts>;
  onReset: () => void;
}

function stateOf({ playing, position, speed }: Replay) {
  if (playing) return `Replay at ${speed}×`;
  return position?.ended ? "Replay, paused at its end" : "Replay, paused";
}

/** Goes on from a search's first page by the stream. During a replay that goes on unseen, so that going live is instant. */
export function LiveFeed({ first, filter, counts, onReset }: Props) {
  const network = useNetwork();
  const catalog = useTypes();
  const [live, changeLive] = useReducer(changed, first, feedOf);
  const [past, changePast] = useReducer(changed, first, feedOf);
  const [reading, setReading] = useState(false);
  const [missed, setMissed] = useState(0);

  const connected = useStream(network.name, first.through, {
    onEvents(events) {
      const arrived = events.filter(matcher(filter));
      changeLive({ arrived });
      if (arrived.length > 0) counts.set(withEvents(counts.get(), arrived));
    },
    onMissed: (count) => setMissed((before) => before + count),
    onReset,
  });
  const replay = useReplay(network.name, {
    query: filter,
    usualSpeed: 1,
    thins: true,
    onMove: (start) => changePast({ rewound: live, start }),
    onEvents(arrived, omitted) {
      omitted?.forEach((count, i) => count > 0 && omittedFor.set(arrived[i]!, count));
      changePast({ arrived });
    },
  });
  const isReplay = replay.position !== undefined;
  useEffect(() => changeLive({ held: isReplay || reading }), [isReplay, reading]);
  useEffect(() => changePast({ held: reading }), [reading]);

  const { bars, step } = useStore(counts);
  const clock = network.time ? Date.parse(network.time) - streamLag : undefined;
  const newest = live.rows[0] ? Date.parse(live.rows[0].OccurrenceTime) + 1 : (clock ?? Date.now());
  const now = Math.min(Math.max(newest, clock ?? newest), filter.to ?? Infinity);
  const [firstBar, lastBar] = bars.length > 0 ? spanOf(bars) : [now - step, now - step];
  const types = catalog.derived.filter(({ name }) => filter.types.length === 0 || filter.types.includes(name));
  const keys = new Set(types.flatMap(({ attributes }) => attributes.filter((a) => !a.builtIn && !a.dimension).map(({ name }) => name)));

  return (
    <>
      {missed > 0 && <Notice tone="warn">Retention deleted {plural(missed, "event")} before this page could read them.</Notice>}
      <Transport replay={replay} start={firstBar} end={lastBar + step} step={Math.max(1000, step / 10)} now={now} keys={[...keys]} />
      <Rows feed={isReplay ? past : live} change={isReplay ? changePast : changeLive} filter={filter} onReading={setReading}>
        <span className="feed-state" role="status" aria-label="Feed" data-live={connected && !isReplay && !reading}>
          {isReplay ? stateOf(replay) : !connected ? "Connecting" : reading ? "Held while you read" : "Live"}
        </span>
        {isReplay && live.arrived > 0 && <span className="number">{formatCount(live.arrived)} new since the pause ·</span>}
        {isReplay && past.omitted > 0 && <span className="number">{formatCount(past.omitted)} left out ·</span>}
      </Rows>
    </>
  );
}
