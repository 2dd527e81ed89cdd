import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { ArrowUp, CircleCheck, Download, EyeOff, Lock, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { api, useApi } from "../api/client";
import { useNetwork } from "../api/networks";
import { useRefusal } from "../api/session";
import type { Refusal } from "../api/types";
import {
  Badge,
  Button,
  Card,
  Code,
  Empty,
  Fact,
  Facts,
  Failure,
  Loading,
  Notice,
  Page,
  SearchBox,
  Segmented,
  SidePanel,
  Time,
  VirtualTable,
  ZoneName,
  type Column,
} from "../design";
import { downloadCsv } from "../lib/csv";
import { useHotkey } from "../lib/hotkey";
import { networkPath, useQueryParams } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";

const pageSize = 500;

const kinds = [
  { value: "", label: "All" },
  { value: "refused", label: "Refused" },
  { value: "set aside", label: "Set aside" },
  { value: "late", label: "Late" },
];

const Kind = ({ kind }: Pick<Refusal, "kind">) => (
  <Badge tone={kind === "refused" ? "bad" : "warn"}>{kinds.find(({ value }) => value === kind)?.label}</Badge>
);

const columns: Column<Refusal>[] = [
  {
    id: "received",
    header: (
      <>
        Received (<ZoneName />)
      </>
    ),
    width: "144px",
    cell: (r) => (
      <span className="soft">
        <Time at={r.received} bare />
      </span>
    ),
  },
  { id: "kind", header: "Outcome", width: "70px", cell: (r) => <Kind kind={r.kind} /> },
  { id: "reason", header: "Reason", width: "minmax(0, 1fr)", cell: (r) => r.reason },
  { id: "source", header: "Source", width: "minmax(96px, 12%)", cell: (r) => <span className="soft">{r.source}</span> },
];

/** The page that ends at a cursor, newest first. The route reads forwards, and may give less than it is asked for. */
async function pageThrough(path: string, through: number) {
  const start = Math.max(0, through - pageSize);
  const found: Refusal[] = [];
  for (let after = start; after < through;) {
    const page = await api<{ refusals: Refusal[]; next: number }>(path, { query: { after, limit: through - after } });
    found.push(...page.refusals.filter(({ cursor }) => cursor <= through));
    after = page.refusals.length > 0 ? page.next : through;
  }
  return { refusals: found.toReversed(), older: start > 0 && found[0]?.cursor === start + 1 ? start : undefined };
}

export default function Refusals() {
  const refusal = useRefusal("operate");
  if (!refusal) return <List />;
  return (
    <Page title="Refused events" fill>
      <Card flush className="grow">
        <Empty icon={Lock} title="Refused records may hold anything">
          {refusal}
        </Empty>
      </Card>
    </Page>
  );
}

function List() {
  const network = useNetwork().name;
  const path = networkPath(network, "refusals");
  const [query, setQuery] = useQueryParams();
  const [text, setText] = useState("");
  const [kind, chosen] = [query.get("kind") ?? "", Number(query.get("cursor")) || undefined];
  const end = useApi<{ cursor: number }>(`${path}/end`, { refetchInterval: 2000, gcTime: 0 });
  const newest = end.data?.cursor ?? 0;
  // The list stays as it is until the user asks for the news.
  const [top, setTop] = useState(0);
  if ((top === 0 && newest > 0) || top > newest) setTop(newest);

  const pages = useInfiniteQuery({
    queryKey: [path, "through", top],
    queryFn: ({ pageParam }) => pageThrough(path, pageParam),
    initialPageParam: top,
    getNextPageParam: ({ older }) => older,
    placeholderData: keepPreviousData,
    enabled: top > 0,
    gcTime: 0,
  });
  const loaded = useMemo(() => pages.data?.pages.flatMap(({ refusals }) => refusals) ?? [], [pages.data]);
  const rows = loaded.filter(
    (r) => (!kind || r.kind === kind) && `${r.reason} ${r.source} ${r.record ?? ""}`.toLowerCase().includes(text.trim().toLowerCase()),
  );
  const linked = useApi<{ refusals: Refusal[] }>(path, {
    query: { after: (chosen ?? 1) - 1, limit: 1 },
    enabled: chosen !== undefined && chosen > 0,
  });
  const opened = [...loaded, ...(linked.data?.refusals ?? [])].find(({ cursor }) => cursor === chosen);
  const close = () => setQuery({ cursor: undefined });
  const goOn = () => pages.hasNextPage && !pages.isFetching && void pages.fetchNextPage();
  useHotkey("Escape", close);

  const save = () =>
    downloadCsv(`${network}-refusals.csv`, [
      ["received", "kind", "reason", "source", "line", "record"],
      ...rows.map((r) => [r.received, r.kind, r.reason, r.source, r.line, r.record]),
    ]);

  function content() {
    if (rows.length > 0) {
      return (
        <VirtualTable
          key={top}
          label="Refused events"
          rows={rows}
          columns={columns}
          rowKey={(r) => r.cursor}
          selected={chosen}
          onOpen={(r) => setQuery({ cursor: r.cursor })}
          onNearEnd={rows.length === loaded.length && !pages.isError ? goOn : undefined}
        />
      );
    }
    if (end.error ?? pages.error) return <Failure error={end.error ?? pages.error} retry={end.error ? end.refetch : pages.refetch} />;
    if (end.isPending || pages.isLoading) return <Loading />;
    if (loaded.length > 0) return <Empty icon={SearchX} title="Nothing matches" />;
    return (
      <Empty icon={CircleCheck} title="Nothing has been refused">
        A record that cannot be read, comes late or lies far ahead would appear here.
      </Empty>
    );
  }

  return (
    <Page
      title="Refused events"
      fill
      actions={
        <Button icon={Download} disabled={rows.length === 0} onClick={save}>
          Export
        </Button>
      }
    >
      <div className="toolbar">
        <SearchBox label="Search the reasons" value={text} onChange={setText} />
        <Segmented label="Outcome" value={kind} options={kinds} onChange={(value) => setQuery({ kind: value })} />
        {newest > top && (
          <Button className="push" variant="primary" icon={ArrowUp} onClick={() => setTop(newest)}>
            Show {formatCount(newest - top)} new
          </Button>
        )}
      </div>
      <Card flush className="grow split">
        <div className="split-main">
          {content()}
          {loaded.length > 0 && (
            <div className="card-foot">
              {rows.length < loaded.length && `${formatCount(rows.length)} of `}
              {pages.hasNextPage && "the newest "}
              {plural(loaded.length, "record")}
              {pages.hasNextPage && (
                <Button className="push" variant="quiet" busy={pages.isFetching} onClick={goOn}>
                  Look further back
                </Button>
              )}
            </div>
          )}
        </div>
        {opened && (
          <SidePanel title={`Record ${formatCount(opened.cursor)}`} badge={<Kind kind={opened.kind} />} onClose={close}>
            <Facts>
              <Fact label="Reason">{opened.reason}</Fact>
              <Fact label="Received">
                <Time at={opened.received} />
              </Fact>
              <Fact label="Source">{opened.source}</Fact>
              <Fact label="Line">{formatCount(opened.line)}</Fact>
            </Facts>
            {opened.record === undefined ? (
              <Notice icon={EyeOff}>
                The record is withheld, since this network has sensitive attributes. An admin can read it through the API.
              </Notice>
            ) : (
              <div className="stack tight">
                <h3>As it was sent</h3>
                <Code>{opened.record}</Code>
              </div>
            )}
          </SidePanel>
        )}
      </Card>
    </Page>
  );
}
