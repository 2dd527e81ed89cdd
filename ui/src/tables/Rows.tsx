import { keepPreviousData, useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Download, KeyRound, Plus, SearchX, Table2, Upload } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { api, messageOf } from "../api/client";
import { useNetwork } from "../api/networks";
import { useCan } from "../api/session";
import { Button, Card, Empty, Failure, Loading, SearchBox, Time, toast, VirtualTable, type Column } from "../design";
import { textOf } from "../events/catalog";
import { Plain } from "../events/values";
import { downloadCsv } from "../lib/csv";
import type { JsonObject } from "../lib/json";
import { networkPath } from "../lib/location";
import { formatBytes, formatCount, plural } from "../lib/numbers";
import { ReplaceDialog, RowDialog } from "./dialogs";
import { cellOf, type RowPage, type Table } from "./table";

const pageSize = 5000;

interface Row {
  index: number;
  values: JsonObject;
}

export function Rows({ table }: { table: Table }) {
  const network = useNetwork();
  const path = networkPath(network.name, "tables", table.name);
  const mayChange = useCan("operate");
  const [text, setText] = useState("");
  const [editing, setEditing] = useState<{ row?: JsonObject }>();
  const [file, setFile] = useState<File>();
  const picker = useRef<HTMLInputElement>(null);

  const read = (after: number) => api<RowPage>(path, { query: { after, limit: pageSize } });
  const pages = useInfiniteQuery({
    queryKey: [path, network.version, table.changed, table.size],
    queryFn: ({ pageParam }) => read(pageParam),
    initialPageParam: 0,
    getNextPageParam: ({ rows, next, size }) => (rows.length > 0 && next < size ? next : undefined),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const loaded = useMemo(
    () => (pages.data?.pages.flatMap((page) => page.rows) ?? []).map((values, index) => ({ index, values })),
    [pages.data],
  );
  const wanted = text.trim().toLowerCase();
  const rows = useMemo(
    () =>
      wanted
        ? loaded.filter(({ values }) => table.columns.some((column) => textOf(cellOf(values, column)).toLowerCase().includes(wanted)))
        : loaded,
    [loaded, wanted, table.columns],
  );
  const { fetchNextPage } = pages;
  const canGoOn = pages.hasNextPage && !pages.isFetching && !pages.isError;
  useEffect(() => {
    if (wanted && canGoOn) void fetchNextPage();
  }, [wanted, canGoOn, loaded, fetchNextPage]);

  const columns = useMemo(
    () =>
      table.columns.map((column): Column<Row> => ({
        id: column.name,
        header: (
          <span className="row">
            {column.name}
            {column.name === table.key && <KeyRound role="img" aria-hidden={false} aria-label="the key" />}
          </span>
        ),
        width: "minmax(110px, 280px)",
        cell: ({ values }) => (
          <span className={column.sensitive ? "masked" : undefined}>
            <Plain value={cellOf(values, column)} isDate={column.type === "Date" && !column.sensitive} brief={Boolean(column.dimension)} />
          </span>
        ),
      })),
    [table.columns, table.key],
  );

  const saving = useMutation({
    async mutationFn() {
      let all: JsonObject[] = [];
      for (let page = await read(0); page.rows.length > 0; page = await read(page.next)) all = all.concat(page.rows);
      downloadCsv(`${table.name}.csv`, [
        table.columns.map(({ name }) => name),
        ...all.map((row) => table.columns.map((column) => cellOf(row, column))),
      ]);
    },
    onError: (error) => toast(messageOf(error), "bad"),
  });

  const footer = (
    <>
      <span className="number">
        {wanted && `${formatCount(rows.length)} of `}
        {plural(table.size, "row")} · {formatBytes(table.bytes)}
      </span>
      <span className="push">
        {table.changed ? (
          <>
            Changed by {table.changedBy} at <Time at={table.changed} />
          </>
        ) : (
          "As the rules list it"
        )}
      </span>
    </>
  );

  function content() {
    if (rows.length > 0) {
      return (
        <VirtualTable
          label={table.name}
          rows={rows}
          columns={columns}
          rowKey={(row) => row.index}
          onOpen={mayChange ? (row) => setEditing({ row: row.values }) : undefined}
          onNearEnd={() => canGoOn && void fetchNextPage()}
        />
      );
    }
    if (pages.error) return <Failure error={pages.error} retry={pages.refetch} />;
    if (pages.isFetching || pages.hasNextPage) return <Loading />;
    return wanted ? (
      <Empty icon={SearchX} title="Nothing matches" />
    ) : (
      <Empty icon={Table2} title="This table is empty">
        Add a row, or fill it from a CSV file.
      </Empty>
    );
  }

  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search the rows" value={text} onChange={setText} />
        <Button className="push" icon={Download} busy={saving.isPending} onClick={() => saving.mutate()}>
          Export
        </Button>
        <Button icon={Upload} needs="operate" onClick={() => picker.current?.click()}>
          Replace from a file
        </Button>
        <Button variant="primary" icon={Plus} needs="operate" onClick={() => setEditing({})}>
          Add a row
        </Button>
        <input
          ref={picker}
          type="file"
          hidden
          accept=".csv,.tsv,.txt,.json,.jsonl"
          onChange={({ target }) => {
            setFile(target.files?.[0]);
            target.value = "";
          }}
        />
      </div>
      <Card flush className="grow" footer={footer}>
        {content()}
      </Card>
      {editing && <RowDialog table={table} row={editing.row} onClose={() => setEditing(undefined)} />}
      {file && <ReplaceDialog table={table} file={file} onClose={() => setFile(undefined)} />}
    </>
  );
}
