import { useMutation } from "@tanstack/react-query";
import { ArrowRight, ArrowUp, Download, RotateCw } from "lucide-react";
import { use, useEffect, useMemo } from "react";
import { Link } from "wouter";
import { messageOf, request } from "../api/client";
import { Badge, Button, Card, Loaded, Missing, toast, VirtualTable, type Column } from "../design";
import { download } from "../lib/csv";
import { useHotkey } from "../lib/hotkey";
import { navigate, useQueryParams } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";
import { StatusContext, useDesk, type Desk } from "./desk";
import { DeskPage } from "./DeskPage";
import { openNext, rememberQueue, useCaseQuery } from "./filters";
import { Country, Label, PatternName, Share, StateBadge, Waited } from "./parts";
import { Filters, Nothing } from "./QueueFilters";
import type { Row } from "./types";
import { useQueue } from "./useQueue";

export function Queue() {
  const desk = useDesk();
  const [params, setParams] = useQueryParams();
  const query = useCaseQuery(params);
  const { still, rows, inView, waiting, now, refresh } = useQueue(query);
  const columns = useMemo(() => columnsOf(desk, inView), [desk, inView]);
  useEffect(() => rememberQueue(desk, params.toString()), [desk, params]);
  useHotkey("r", refresh);
  useHotkey("ArrowDown", () => document.querySelector<HTMLElement>(".desk-queue [role=grid]")?.focus());
  useHotkey("n", () => void openNext(desk));

  const exporting = useMutation({
    mutationFn: async () => download("cases.csv", `\uFEFF${await (await request(desk.path("cases.csv"), { query })).text()}`, "text/csv"),
    onError: (error) => toast(messageOf(error), "bad"),
  });

  // The oldest case has the lowest time and the highest age.
  const [by, ascending] = [query.sort ?? "rank", query.order === "asc"];
  const sort = { id: by, descending: ascending === (by === "opened") };
  const onSort = (id: string) => setParams({ sort: id, order: (id === by ? !ascending : id === "opened") ? "asc" : undefined });

  const beside = (
    <>
      <Button
        className={waiting > 0 ? "desk-new" : undefined}
        variant="quiet"
        icon={waiting > 0 ? ArrowUp : RotateCw}
        busy={still.isRefetching}
        onClick={refresh}
      >
        {waiting > 0 ? `${formatCount(waiting)} new` : "Refresh"}
      </Button>
      <Button icon={Download} busy={exporting.isPending} onClick={() => exporting.mutate()}>
        Export
      </Button>
      <Button variant="primary" icon={ArrowRight} onClick={() => void openNext(desk)}>
        Next case
      </Button>
    </>
  );
  const footer = (
    <>
      <span className="number clip">
        {now && `${plural(now.total, "case")} · ${desk.roundMoney(now.amount)} at risk`}
        {still.data && still.data.total > rows.length && ` · the first ${formatCount(rows.length)} are listed`}
      </span>
      <Lag />
      <span className="row push desk-keys" aria-hidden>
        <kbd>n</kbd> next case <kbd>r</kbd> refresh <kbd>/</kbd> find
      </span>
    </>
  );
  return (
    <DeskPage tab="" beside={beside}>
      <Card className="grow desk-queue" flush footer={footer}>
        <Filters />
        <Loaded query={still}>
          {() =>
            rows.length === 0 ? (
              <Nothing />
            ) : (
              <VirtualTable
                key={still.dataUpdatedAt}
                label="Cases"
                rows={rows}
                columns={columns}
                rowKey={keyOf}
                rowHeight={40}
                sort={sort}
                onSort={onSort}
                onOpen={(row) => navigate(desk.casePath(row.id))}
              />
            )
          }
        </Loaded>
      </Card>
    </DeskPage>
  );
}

const keyOf = (row: Row) => row.id;

function Lag() {
  const { failing, behind } = use(StatusContext)!;
  if (failing) return <span className="bad clip">· New alerts are not becoming cases; see the server’s log</span>;
  return behind > 2000 && <span className="warn clip">· Catching up with {plural(behind, "event")}</span>;
}

function columnsOf(desk: Desk, inView: Set<number>): Column<Row>[] {
  const country: Column<Row> = {
    id: "country",
    header: "Country",
    width: "minmax(102px, 1fr)",
    cell: (row) => <Country code={row.country} />,
  };
  return [
    { id: "case", header: desk.Noun, width: "minmax(116px, 0.8fr)", cell: (row) => <CaseCell row={row} inView={inView} /> },
    {
      id: "rank",
      header: <span title="Certainty times the amount at risk">Expected loss</span>,
      width: "100px",
      right: true,
      sortable: true,
      cell: (row) => <strong>{desk.roundMoney(row.rank)}</strong>,
    },
    { id: "amount", header: "At risk", width: "minmax(84px, 0.6fr)", right: true, sortable: true, cell: (row) => desk.money(row.amount) },
    {
      id: "certainty",
      header: "Certainty",
      width: "minmax(78px, 0.6fr)",
      right: true,
      sortable: true,
      cell: (row) => <Share share={row.certainty} color="var(--series-other)" />,
    },
    { id: "alerts", header: "Alerts", width: "minmax(148px, 1.4fr)", sortable: true, cell: (row) => <Alerts row={row} /> },
    ...(desk.evidence.countries ? [country] : []),
    { id: "state", header: "State", width: "minmax(86px, 0.6fr)", cell: (row) => <StateBadge state={row.state} /> },
    { id: "owner", header: "Owner", width: "minmax(48px, 0.7fr)", cell: (row) => row.owner ?? <Missing why="Nobody" /> },
    { id: "opened", header: "Age", width: "76px", right: true, sortable: true, cell: (row) => <Waited since={row.opened} /> },
  ];
}

/** It is drawn only while its row is in view, which is how the queue knows what to keep fresh. */
function CaseCell({ row: { id, label }, inView }: { row: Row; inView: Set<number> }) {
  useEffect(() => {
    inView.add(id);
    return () => void inView.delete(id);
  }, [id, inView]);
  return (
    <Link href={useDesk().casePath(id)} className="desk-case" tabIndex={-1}>
      <Label text={label} /> <span className="faint small number">#{id}</span>
    </Link>
  );
}

function Alerts({ row: { patterns, alerts } }: { row: Row }) {
  const desk = useDesk();
  const [first = "", ...others] = patterns;
  const also = `and ${others.map((name) => desk.pattern(name).title).join(", ")}`;
  return (
    <span className="row">
      <PatternName name={first} />
      {others.length > 0 && (
        <Badge title={also}>
          +{others.length} <span className="unseen">{also}</span>
        </Badge>
      )}
      {alerts > 1 && (
        <span className="faint small number" title={plural(alerts, "alert")}>
          ×{formatCount(alerts)}
        </span>
      )}
    </span>
  );
}
