import { EyeOff, Hourglass, PencilRuler, Waypoints } from "lucide-react";
import { useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { messageOf, useApi } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { Badge, Card, Empty, LinkButton, Loaded, NotFound, Notice, Page, Segmented } from "../design";
import { networkPath, useQueryParams } from "../lib/location";
import { formatSpan } from "../lib/time";
import { arrange, Palette } from "./arrange";
import { Drawing } from "./Drawing";
import { Focus } from "./Focus";
import { useFrame, useGraphs, type Frame, type GraphFacts, type Pair, type Span } from "./graphs";
import { HeatMap } from "./HeatMap";
import { History } from "./History";
import { Hubs } from "./Hubs";
import { Load } from "./Load";
import { lengths, Slider } from "./Slider";
import "./market.css";

export default function Screen({ rest }: { rest: string[] }) {
  const graphs = useGraphs(useNetwork().name);
  return rest.length > 0 ? <NotFound /> : <Loaded query={graphs}>{(data) => <Market graphs={data.graphs} />}</Loaded>;
}

/** The time follows the slider at once, and the URL when that has come to rest: browsers limit how often it may change. */
function useTime() {
  const [params, setParams] = useQueryParams();
  const [at, setAt] = useState(() => {
    const given = Date.parse(params.get("at") ?? "");
    return Number.isNaN(given) ? undefined : given;
  });
  useEffect(() => {
    const timer = setTimeout(() => setParams({ at: at === undefined ? undefined : new Date(at).toISOString() }), 500);
    return () => clearTimeout(timer);
  }, [at, setParams]);
  return [at, setAt] as const;
}

function Market({ graphs }: { graphs: GraphFacts[] }) {
  const { name: network } = useNetwork();
  const [params, setParams] = useQueryParams();
  const [at, setAt] = useTime();
  const [palette] = useState(() => new Palette());
  const graph = graphs.find(({ name }) => name === params.get("graph")) ?? graphs[0];
  const description = useTypes().structure.rules.find(({ name }) => name === graph?.name)?.description;

  function content(): ReactNode {
    const nothing = (state: ReactNode) => <Card className="grow">{state}</Card>;
    if (!graph) {
      const studio = (
        <LinkButton href={networkPath(network, "studio")} icon={PencilRuler}>
          Open the rule studio
        </LinkButton>
      );
      return nothing(
        <Empty icon={Waypoints} title="This network keeps no graph" actions={studio}>
          Give it a <code>Graph</code> rule with <code>keep</code> among its parameters, and its past is shown here.
        </Empty>,
      );
    }
    if (graph.sensitive)
      return nothing(
        <Empty icon={EyeOff} title="This graph is not drawn">
          It is made of sensitive attributes.
        </Empty>,
      );
    if (graph.from === null || graph.to === null)
      return nothing(
        <Empty icon={Hourglass} title="No window has reported a pair yet">
          The graph appears here with the first that does.
        </Empty>,
      );
    const kept = { from: Date.parse(graph.from), to: Date.parse(graph.to) };
    const route = networkPath(network, "graphs", graph.name);
    return <Travel key={graph.name} graph={graph} route={route} kept={kept} asked={at} onMove={setAt} palette={palette} />;
  }

  const choice = graph && graphs.length > 1 && (
    <Segmented
      label="Graph"
      value={graph.name}
      options={graphs.map(({ name }) => ({ value: name, label: name }))}
      onChange={(name) => setParams({ graph: name, a: undefined, b: undefined })}
    />
  );
  const actions = (
    <>
      <Load />
      {choice}
    </>
  );
  const about = graph && `${description ?? ""} An edge needs ${graph.threshold}, and a window ends every ${formatSpan(graph.slide)}.`;
  return (
    <Page title="Market" badges={at !== undefined && <Badge tone="warn">In the past</Badge>} actions={actions} about={about}>
      <Focus />
      {content()}
    </Page>
  );
}

interface Shared {
  graph: GraphFacts;
  route: string;
  palette: Palette;
}

function Travel({ kept, asked, onMove, ...shared }: Shared & { kept: Span; asked?: number; onMove: (at?: number) => void }) {
  const { graph, route } = shared;
  const [length, setLength] = useState(() => lengths.find(({ millis }) => kept.to - (asked ?? kept.to) <= millis)!.millis);
  // The oldest times may be gone by when they are asked for.
  const oldest = Math.min(kept.to, Math.max(kept.from, kept.to - graph.keep + 2 * graph.slide + 5000));
  const from = Math.max(oldest, kept.to - length);
  const span = useMemo(() => ({ from, to: kept.to }), [from, kept.to]);
  const at = asked === undefined ? undefined : Math.max(oldest, Math.min(asked, kept.to));
  const frame = useFrame(route, at ?? kept.to, at === undefined);
  return (
    <>
      <Slider graph={graph} route={route} span={span} length={length} onLength={setLength} at={at} onMove={onMove} />
      {frame.error && frame.data && <Notice tone="bad">{messageOf(frame.error)}</Notice>}
      <Loaded query={frame}>{(data) => <Views {...shared} span={span} frame={data} />}</Loaded>
    </>
  );
}

function strongestPairOf(frame: Frame, name?: string): Pair | undefined {
  const pairs = [...frame.readings.map(({ a, b }) => [a, b] as const), ...frame.edges];
  return pairs.find((pair) => name === undefined || pair.includes(name));
}

function Views({ graph, route, palette, span, frame }: Shared & { span: Span; frame: Frame }) {
  const [params, setParams] = useQueryParams();
  const arranged = useMemo(() => arrange(frame, graph, palette), [frame, graph, palette]);
  const usual = strongestPairOf(frame, frame.hubs[0]?.name);
  const [first, setFirst] = useState(usual);
  if (usual && !first) setFirst(usual);
  const [a, b] = [params.get("a"), params.get("b")];
  const pair: Pair | undefined = a && b && a !== b ? [a, b] : first;
  const query = { a: pair?.[0], b: pair?.[1], at: frame.at };
  const path = useApi<{ path: string[] | null }>(`${route}/path`, { query, enabled: pair !== undefined, gcTime: 30_000 }).data?.path;
  const views = useRef<HTMLDivElement>(null);
  function onPair(chosen?: Pair) {
    setParams({ a: chosen?.[0], b: chosen?.[1] });
    views.current?.querySelector(".market-history")?.scrollIntoView({ block: "nearest" });
  }
  const onVertex = (name: string) => onPair(strongestPairOf(frame, name));
  return (
    <div ref={views} className="market-views">
      <HeatMap graph={graph} frame={frame} arranged={arranged} pair={pair} onPair={onPair} />
      <Drawing graph={graph} frame={frame} arranged={arranged} path={path ?? []} onPair={onPair} onVertex={onVertex} />
      <History graph={graph} route={route} span={span} at={frame.at} names={arranged.names} pair={pair} path={path} onPair={onPair} />
      <Hubs hubs={frame.hubs} arranged={arranged} onVertex={onVertex} />
    </div>
  );
}
