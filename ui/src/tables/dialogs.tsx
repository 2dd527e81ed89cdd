import { useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api, ApiError, messageOf, queries, type Call } from "../api/client";
import { useNetwork } from "../api/networks";
import { Button, Dialog, Field, Input, Notice, toast } from "../design";
import { AttributeField, readDraft, type Draft } from "../events/AttributeField";
import { dots, textOf } from "../events/catalog";
import { useZone } from "../frame/preferences";
import type { JsonObject } from "../lib/json";
import { networkPath } from "../lib/location";
import { plural } from "../lib/numbers";
import { formatTime } from "../lib/time";
import type { Table } from "./table";

/** A change with its reason. Keys travel in the body, since they may be sensitive. */
function useChange(table: Table, onDone: () => void) {
  const list = networkPath(useNetwork().name, "tables");
  const [comment, setComment] = useState("");
  const change = useMutation({
    async mutationFn(call: Call) {
      if (call.body instanceof File && table.columns.some(({ sensitive }) => sensitive) && (await call.body.text()).includes(dots)) {
        throw new Error(`the file has masked values (${dots}), which would take the place of the real ones`);
      }
      return api<Table>(`${list}/${encodeURIComponent(table.name)}`, { ...call, query: { comment } });
    },
    async onSuccess({ name, size, warnings = [] }) {
      await queries.invalidateQueries({ queryKey: [list] });
      toast([`${name} now has ${plural(size, "row")}.`, ...warnings.map(messageOf)].join(" "), warnings.length > 0 ? "warn" : "good");
      onDone();
    },
  });
  const { error } = change;
  const problems = error instanceof ApiError ? (error.body.problems as { line: number; reason: string }[] | undefined) : undefined;
  const ending = (
    <>
      <Field label="Reason" hint="For the audit trail. It may be left empty.">
        {(wiring) => <Input {...wiring} maxLength={250} value={comment} onChange={({ target }) => setComment(target.value)} />}
      </Field>
      {error && (
        <Notice tone="bad">
          {messageOf(error)}
          <ul>
            {problems?.slice(0, 8).map(({ line, reason }, i) => (
              <li key={i}>
                Line {line}: {reason}
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </>
  );
  return { change, ending };
}

function draftOf(table: Table, row: JsonObject, zone: string): Draft {
  const known = table.columns.filter(({ name, sensitive }) => !sensitive && row[name] != null);
  return new Map(
    known.map(({ name, type, dimension }) => {
      const text = textOf(row[name]);
      return [
        name,
        type === "Date" && !dimension ? formatTime(Date.parse(text), zone, "milli").replace(" ", "T").replace(".000", "") : text,
      ];
    }),
  );
}

export function RowDialog({ table, row, onClose }: { table: Table; row?: JsonObject; onClose: () => void }) {
  const zone = useZone();
  const form = useId();
  const [draft, setDraft] = useState<Draft>(() => draftOf(table, row ?? {}, zone));
  const [checked, setChecked] = useState<"row" | "key">();
  const { change, ending } = useChange(table, onClose);
  // A row is saved whole, and the page does not know its sensitive values.
  const columns = table.columns.map((column) => {
    const unknown = column.sensitive && row?.[column.name] != null;
    return {
      ...column,
      required: column.required || column.name === table.key || unknown,
      description: unknown ? "It is masked, so type it again." : undefined,
    };
  });
  const { values, errors } = readDraft(columns, draft, zone);

  // A field cannot tell null from empty, so what was not edited goes back as it came.
  const original = draftOf(table, row ?? {}, zone);
  const untouched = Object.fromEntries(
    columns
      .filter(({ name, sensitive }) => row && !sensitive && draft.get(name) === original.get(name))
      .map(({ name }) => [name, row![name]]),
  );

  function remove() {
    setChecked("key");
    if (!errors.has(table.key)) change.mutate({ method: "PATCH", json: { remove: [values[table.key]] } });
  }

  return (
    <Dialog
      title={`${row ? "Change a row of" : "Add a row to"} ${table.name}`}
      onClose={onClose}
      actions={
        <>
          {row && (
            <Button disabled={change.isPending} onClick={remove}>
              Remove the row
            </Button>
          )}
          <Button className="push" variant="quiet" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" form={form} variant="primary" busy={change.isPending}>
            Save
          </Button>
        </>
      }
    >
      <form
        id={form}
        className="stack"
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          setChecked("row");
          if (errors.size === 0) change.mutate({ method: "PATCH", json: { put: [{ ...values, ...untouched }] } });
        }}
      >
        {!row && <p className="faint">A row that has the same {table.key} is replaced.</p>}
        {columns.map((column) => (
          <AttributeField
            key={column.name}
            attribute={column}
            text={draft.get(column.name)}
            disabled={row && column.name === table.key && !column.sensitive}
            error={checked === "row" || (checked && column.name === table.key) ? errors.get(column.name) : undefined}
            onChange={(text) => setDraft(new Map(draft).set(column.name, text))}
          />
        ))}
        {ending}
      </form>
    </Dialog>
  );
}

export function ReplaceDialog({ table, file, onClose }: { table: Table; file: File; onClose: () => void }) {
  const { change, ending } = useChange(table, onClose);
  const type = /\.json$/i.test(file.name) ? "application/json" : /\.jsonl$/i.test(file.name) ? "application/x-ndjson" : "text/csv";
  return (
    <Dialog
      title={`Replace ${table.name}?`}
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            variant="danger"
            busy={change.isPending}
            onClick={() => change.mutate({ method: "PUT", body: file, headers: { "Content-Type": type } })}
          >
            Replace all rows
          </Button>
        </>
      }
    >
      <p className="soft">
        The rows of <strong>{file.name}</strong> take the place of the present {plural(table.size, "row")}. If any line is faulty, nothing
        changes.
      </p>
      {ending}
    </Dialog>
  );
}
