import { useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, Download, PencilRuler } from "lucide-react";
import { Link } from "wouter";
import { api, ApiError } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import type { DerivedEvent } from "../api/types";
import { Badge, Button, Card, Fact, Facts, LinkButton, Loaded, NotFound, Page, Tabs, Time } from "../design";
import { EventFacts, Value } from "../events/values";
import { AlertTimeline, KeyTimeline } from "../explain/Timeline";
import type { AlertExplanation, KeyExplanation } from "../explain/types";
import { download } from "../lib/csv";
import { writeJson } from "../lib/json";
import { navigate, networkPath, queryString } from "../lib/location";
import { formatCount } from "../lib/numbers";
import { Certainty, Incomplete } from "./columns";
import { search } from "./search";

async function eventAt(network: string, cursor: number) {
  try {
    const [event] = (await search(network, { text: "", types: [], through: cursor, limit: 1 })).events;
    return event?.Cursor === cursor ? event : null;
  } catch (error) {
    if (error instanceof ApiError && error.code === "cursor-ahead") return null;
    throw error;
  }
}

function useExplanation<T>(what: "alert" | "key", cursor: number) {
  const path = networkPath(useNetwork().name, "explain", what);
  // A replay is dear, and gives the same each time.
  return useQuery({
    queryKey: [path, cursor],
    queryFn: ({ signal }) => api<T>(path, { json: { cursor }, signal }),
    staleTime: Infinity,
    gcTime: 60_000,
  });
}

export function AlertPage({ cursor, tab }: { cursor: number; tab?: string }) {
  const { name } = useNetwork();
  const query = useQuery({ queryKey: ["alert", name, cursor], queryFn: () => eventAt(name, cursor), gcTime: 0 });
  return (
    <Loaded query={query}>
      {(event) =>
        event ? (
          <Alert event={event} tab={tab} />
        ) : (
          <NotFound title={`There is no alert ${formatCount(cursor)}`}>
            Retention may have deleted it, or the network has not derived that many.
          </NotFound>
        )
      }
    </Loaded>
  );
}

function Alert({ event, tab }: { event: DerivedEvent; tab?: string }) {
  const network = useNetwork();
  const catalog = useTypes();
  const cursor = event.Cursor;
  const pathTo = (other: number, ...rest: string[]) => networkPath(network.name, "alerts", other, ...rest);
  const why = useExplanation<AlertExplanation>("alert", cursor);
  const derivation = why.data?.alert.derivation;
  const sources = catalog.sources(event.Name);
  const rule = derivation
    ? catalog.structure.rules.find(({ name }) => name === derivation.agent)
    : sources.length === 1
      ? sources[0]
      : undefined;
  return (
    <Page
      title={event.Name}
      badges={
        <>
          <Badge>#{cursor}</Badge>
          <Incomplete event={event} />
        </>
      }
      about={catalog.type(event.Name)?.description}
      actions={
        <>
          {rule && (
            <LinkButton icon={PencilRuler} href={networkPath(network.name, "studio") + queryString({ rule: rule.name })}>
              Open the rule
            </LinkButton>
          )}
          <Button icon={Download} onClick={() => download(`${network.name}-alert-${cursor}.json`, writeJson(catalog.masked(event), 2))}>
            JSON
          </Button>
          <Button icon={ChevronLeft} label="The one before" disabled={cursor === 1} onClick={() => navigate(pathTo(cursor - 1))} />
          <Button
            icon={ChevronRight}
            label="The one after"
            disabled={cursor >= network.cursor}
            onClick={() => navigate(pathTo(cursor + 1))}
          />
        </>
      }
    >
      <div className="alert">
        <Card flush>
          <Tabs
            label="Explanations"
            tabs={[
              { href: pathTo(cursor), label: "Why it fired", current: tab !== "key" },
              { href: pathTo(cursor, "key"), label: "All that the rule saw of this key", current: tab === "key" },
            ]}
          />
          <div className="card-body">
            {tab === "key" ? (
              <KeyHistory cursor={cursor} />
            ) : (
              <Loaded query={why}>{(explanation) => <AlertTimeline explanation={explanation} />}</Loaded>
            )}
          </div>
        </Card>
        <div className="stack">
          <Card title="Attributes">
            <EventFacts event={event} />
          </Card>
          <Card title="Origin">
            <div className="stack">
              <Facts>
                <Fact label="Rule">
                  {rule ? <Link href={networkPath(network.name) + queryString({ rule: rule.name })}>{rule.name}</Link> : derivation?.agent}
                </Fact>
                {derivation?.version !== undefined && <Fact label="Version">{derivation.version}</Fact>}
                <Fact label="Occurred">
                  <Time at={event.OccurrenceTime} precision="milli" />
                </Fact>
                <Fact label="Detected">
                  <Time at={event.DetectionTime as string | undefined} precision="milli" />
                </Fact>
                <Fact label="Certainty">
                  <Certainty event={event} />
                </Fact>
                <Fact label="Id">
                  <code>
                    <Value type={event.Name} name="EventId" value={event.EventId} />
                  </code>
                </Fact>
              </Facts>
              {rule?.description && <p className="alert-rule soft">{rule.description}</p>}
            </div>
          </Card>
        </div>
      </div>
    </Page>
  );
}

const KeyHistory = ({ cursor }: { cursor: number }) => (
  <Loaded query={useExplanation<KeyExplanation>("key", cursor)}>{(explanation) => <KeyTimeline explanation={explanation} />}</Loaded>
);
