import { useMemo, useState, type CSSProperties } from "react";
import { useNetwork } from "../api/networks";
import { Card, LinkButton, Missing, SearchBox, SidePanel, VirtualTable, type Column } from "../design";
import { useHotkey } from "../lib/hotkey";
import { networkPath, queryString, useQueryParams } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";
import { Trace, type Span } from "./Trace";
import type { Rule, RuleReading } from "./types";
import { bytes, count, millis, perSecond, share, type Unit } from "./units";
import type { Watched } from "./useService";

const figures: { id: keyof RuleReading; header: string; unit: Unit }[] = [
  { id: "busy", header: "Capacity", unit: share },
  { id: "latency", header: "Latency", unit: millis },
  { id: "rate", header: "Rate", unit: perSecond },
  { id: "memory", header: "Memory", unit: bytes },
  { id: "windows", header: "Windows", unit: count },
];

const columns: Column<Rule>[] = [
  { id: "name", header: "Rule", width: "minmax(80px, 2fr)", sortable: true, cell: ({ name }) => <strong title={name}>{name}</strong> },
  ...figures.map(({ id, header, unit }) => ({
    id,
    header,
    width: "minmax(68px, 1fr)",
    right: true,
    sortable: true,
    cell: ({ [id]: value }: Rule) =>
      value === undefined ? <Missing why="Not measured" /> : <span className={value ? undefined : "faint"}>{unit.format(value)}</span>,
  })),
];

const names = new Intl.Collator("en", { numeric: true });

/** Sorts by the figures in `basis`, which stay as they are while the user reads, so that rows do not move under the pointer. */
function sorted(rules: Rule[], basis: Rule[], id: string, descending: boolean) {
  const figure = figures.find((known) => known.id === id)?.id;
  const sign = descending ? -1 : 1;
  if (!figure) return rules.toSorted((a, b) => sign * names.compare(a.name, b.name));
  const values = new Map(basis.map((rule) => [rule.name, rule[figure]]));
  return rules.toSorted((a, b) => sign * ((values.get(a.name) ?? -1) - (values.get(b.name) ?? -1)));
}

export function Rules({ service, chosen, span }: { service: Watched; chosen?: string; span: Span }) {
  const network = useNetwork().name;
  const [query, setQuery] = useQueryParams();
  const [search, setSearch] = useState("");
  const [reading, setReading] = useState(false);
  const { rules } = service;
  const [basis, setBasis] = useState(rules);
  if (!reading && basis !== rules) setBasis(rules);

  const asked = query.get("sort") ?? "";
  const [id, descending] = columns.some(({ id }) => asked === id || asked === `-${id}`)
    ? [asked.replace("-", ""), asked.startsWith("-")]
    : ["busy", true];
  const rows = useMemo(() => {
    const wanted = search.trim().toLowerCase();
    const found = rules.filter(({ name }) => name.toLowerCase().includes(wanted));
    return sorted(found, basis, id, descending);
  }, [rules, basis, search, id, descending]);

  function sortBy(next: string) {
    setBasis(rules);
    setQuery({ sort: (next === id ? !descending : next !== "name") ? `-${next}` : next });
  }
  const choose = (rule?: string) => setQuery({ rule });
  useHotkey("Escape", () => choose());

  if (rules.length === 0) return null;
  return (
    <div className="service-rules" style={{ "--rows": rules.length } as CSSProperties}>
      <Card
        title="Rules"
        note={rows.length < rules.length ? `${formatCount(rows.length)} of ${formatCount(rules.length)}` : plural(rules.length, "rule")}
        actions={<SearchBox label="Find a rule" value={search} onChange={setSearch} />}
        flush
      >
        {rows.length === 0 ? (
          <p className="card-body faint">No rule has that in its name.</p>
        ) : (
          <VirtualTable
            label="Rules"
            rows={rows}
            columns={columns}
            rowKey={({ name }) => name}
            selected={chosen}
            sort={{ id, descending }}
            onSort={sortBy}
            onOpen={({ name }) => choose(name)}
            onReading={setReading}
          />
        )}
      </Card>
      {chosen && (
        <Card flush>
          <SidePanel
            title={chosen}
            badge={
              <LinkButton variant="quiet" href={networkPath(network) + queryString({ rule: chosen })}>
                See it in the graph
              </LinkButton>
            }
            onClose={() => choose()}
          >
            <div className="service-traces" aria-busy={service.rule !== chosen}>
              {figures.map(({ id, header, unit }) => (
                <Trace key={id} title={header} unit={unit} readings={service.history ?? []} value={(past) => past[id]} span={span} />
              ))}
            </div>
          </SidePanel>
        </Card>
      )}
    </div>
  );
}
