import { Check, Eye, X } from "lucide-react";
import { useState } from "react";
import { messageOf } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import type { FlatEvent } from "../api/types";
import { Badge, Button, Card, Loaded, Notice, Time } from "../design";
import { textOf } from "../events/catalog";
import { formatShort, formatTiny, plural } from "../lib/numbers";
import { formatValue } from "./graphs";
import { recommendationType, useRecommendations } from "./recommendations";
import { useHasTable } from "./tables";
import { useWatching, useWatchList, watchListTable } from "./watchList";

/** For a network that recommends symbols and has a watch list, as the shipped market does. */
export function Focus() {
  const symbol = useTypes().attribute(recommendationType, "symbol");
  const hasList = useHasTable(watchListTable, "symbol");
  return symbol && !symbol.sensitive && hasList ? <Recommendations /> : null;
}

type OnFailure = (error?: Error) => void;

function Recommendations() {
  const { name } = useNetwork();
  const catalog = useTypes();
  const recent = useRecommendations(name);
  const list = useWatchList(name);
  const [failure, setFailure] = useState<Error>();
  const footer = list && (
    <div className="row wrap" role="group" aria-label="Watch list">
      Watch list:
      {list.length === 0 && " empty. A symbol that you accept joins the graph Watching."}
      {list.map((symbol) => (
        <Watched key={symbol} symbol={symbol} onFailure={setFailure} />
      ))}
    </div>
  );
  return (
    <>
      <Card title="Recommendations" note="Symbols with a burst of mentions, the latest first" footer={footer} flush>
        <Loaded query={recent}>
          {({ events }) =>
            events.length === 0 ? (
              <p className="faint market-none">No symbol has had a burst yet.</p>
            ) : (
              <ul className="market-recommendations" tabIndex={0} aria-label="Recommended symbols">
                {events.map((event) => (
                  <Recommendation
                    key={textOf(event.symbol)}
                    event={catalog.masked(event)}
                    isWatched={list?.includes(textOf(event.symbol))}
                    onFailure={setFailure}
                  />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      {failure && <Notice tone="bad">{messageOf(failure)}</Notice>}
    </>
  );
}

function Recommendation({ event, isWatched, onFailure }: { event: FlatEvent; isWatched?: boolean; onFailure: OnFailure }) {
  const { move, mentions, mean, reach } = event;
  const symbol = textOf(event.symbol);
  const { mutate, isPending } = useWatching(useNetwork().name, symbol, true, onFailure);
  const words = Array.isArray(event.words) ? event.words.map(textOf).join(", ") : "";
  const figures = [
    typeof mentions === "number" && plural(mentions, "mention") + (typeof mean === "number" ? `, usually ${formatShort(mean)}` : ""),
    typeof reach === "number" && `reach ${formatTiny(reach)}`,
  ];
  return (
    <li aria-label={symbol}>
      <div className="row">
        <strong className="clip">{symbol}</strong>
        {typeof move === "number" && (
          <Badge tone={move < 0 ? "bad" : "good"} title="The price’s move in that minute">
            {move > 0 && "+"}
            {formatValue(move)}%
          </Badge>
        )}
        <span className="faint small grow clip">
          <Time at={textOf(event.OccurrenceTime)} precision="clock" bare />
        </span>
        {isWatched ? (
          <Badge tone="accent" icon={Check}>
            Watched
          </Badge>
        ) : (
          <Button icon={Eye} needs="operate" busy={isPending} label={`Accept ${symbol}`} onClick={() => mutate()}>
            Accept
          </Button>
        )}
      </div>
      <bdi className="clip" title={words}>
        {words}
      </bdi>
      <span className="faint small number clip">{figures.filter(Boolean).join(" · ")}</span>
    </li>
  );
}

function Watched({ symbol, onFailure }: { symbol: string; onFailure: OnFailure }) {
  const { mutate, isPending } = useWatching(useNetwork().name, symbol, false, onFailure);
  return (
    <span className="row market-watched">
      <bdi className="clip">{symbol}</bdi>
      <Button variant="quiet" icon={X} needs="operate" busy={isPending} label={`Stop watching ${symbol}`} onClick={() => mutate()} />
    </span>
  );
}
