import { Inbox, SearchX } from "lucide-react";
import { Button, Empty, Segmented, Select } from "../design";
import { useQueryParams } from "../lib/location";
import { percent, useAnswer, useDesk } from "./desk";
import { narrowing, viewOf, views } from "./filters";
import type { Overview } from "./types";

export function Filters() {
  const desk = useDesk();
  const [params, setParams] = useQueryParams();
  const known = useAnswer<Overview>(desk.path("desk", "overview"), {
    query: { period: "30d" },
    staleTime: 30_000,
    refetchInterval: 60_000,
  }).data;
  const view = viewOf(params);

  function choice(name: (typeof narrowing)[number], label: string, values: string[], describe: (value: string) => string) {
    const chosen = params.get(name) ?? "";
    return (
      <Select
        aria-label={label}
        className={chosen && "desk-chosen"}
        value={chosen}
        onChange={(event) => setParams({ [name]: event.target.value })}
      >
        <option value="">{chosen ? `Any ${label.toLowerCase()}` : label}</option>
        {[...new Set([...values, chosen])].filter(Boolean).map((value) => (
          <option key={value} value={value}>
            {describe(value)}
          </option>
        ))}
      </Select>
    );
  }

  const nameOf = (code: string) => desk.country(code).name;
  const countries = known?.countries.map(({ country }) => country).sort((a, b) => nameOf(a).localeCompare(nameOf(b))) ?? [];
  return (
    <div className="card-head desk-filters">
      <Segmented label="Show" value={view} options={views} onChange={(show) => setParams({ show: show === "open" ? undefined : show })} />
      {choice(
        "pattern",
        "Pattern",
        desk.patterns.map(({ name }) => name),
        (name) => desk.pattern(name).title,
      )}
      {choice("minCertainty", "Certainty", ["0.5", "0.6", "0.7", "0.8", "0.9"], (least) => `${percent(Number(least))} or more`)}
      {choice("minAmount", "Amount", ["100", "500", "1000", "5000"], (least) => `${desk.roundMoney(Number(least))} or more`)}
      {desk.evidence.countries && choice("country", "Country", countries, nameOf)}
      {view !== "mine" && choice("owner", "Owner", known?.analysts.map(({ name }) => name) ?? [], String)}
    </div>
  );
}

export function Nothing() {
  const [params, setParams] = useQueryParams();
  const { noun } = useDesk();
  if (narrowing.some((name) => params.has(name))) {
    const clear = (
      <Button onClick={() => setParams(Object.fromEntries(narrowing.map((name) => [name, undefined])))}>Clear the filters</Button>
    );
    return <Empty icon={SearchX} title="No case matches these filters" actions={clear} />;
  }
  const titles = {
    open: "No case is open",
    new: "No case is new",
    mine: "You have no case",
    escalated: "No case is escalated",
    closed: "No case has been closed",
    all: "There is no case yet",
  };
  return (
    <Empty icon={Inbox} title={titles[viewOf(params)]}>
      Each {noun}’s first alert opens a case. This list fills by itself.
    </Empty>
  );
}
