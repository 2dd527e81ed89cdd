import { Workflow } from "lucide-react";
import { useMeter, type Meter } from "../api/meter";
import { useNetwork, useTypes } from "../api/networks";
import { Sparkline } from "../charts/Sparkline";
import { Badge, Card, Empty, LinkButton, Page, Stat, Stats } from "../design";
import { StateBadge } from "../frame/Networks";
import { useHotkey } from "../lib/hotkey";
import { networkPath, useQueryParams } from "../lib/location";
import { formatCount, formatShort, plural } from "../lib/numbers";
import { Graph, type Pick } from "./Graph";
import { Health, Troubles } from "./Health";
import { total } from "./numbers";
import { RulePanel, TypePanel } from "./panels";
import { RuleTable } from "./RuleTable";
import { StartStop } from "./StartStop";
import "./overview.css";

export default function Overview() {
  const network = useNetwork();
  const catalog = useTypes();
  const meter = useMeter(network.name);
  const [query, setQuery] = useQueryParams();
  const { rules, description } = catalog.structure;
  const rule = rules.find(({ name }) => name === query.get("rule"));
  const type = catalog.type(query.get("type") ?? "");
  const selected: Pick | undefined = rule ? { kind: "rule", name: rule.name } : type && { kind: "type", name: type.name };
  const select = (pick?: Pick) => setQuery({ rule: undefined, type: undefined, ...(pick && { [pick.kind]: pick.name }) });
  useHotkey("Escape", () => select());

  return (
    <Page
      title={network.name}
      about={description}
      badges={
        <>
          <StateBadge network={network} />
          <Badge>v{network.version}</Badge>
        </>
      }
      actions={
        <>
          <StartStop />
          <LinkButton href={networkPath(network.name, "studio")}>Open in the studio</LinkButton>
        </>
      }
    >
      <Troubles meter={meter} />
      <Totals meter={meter} />
      <Card flush className="split overview-graph">
        {rules.length === 0 ? (
          <Empty icon={Workflow} title="This network has no rules">
            Add one in the rule studio, and it will be drawn here.
          </Empty>
        ) : (
          <Graph catalog={catalog} meter={meter} selected={selected} onSelect={select} />
        )}
        {rule ? (
          <RulePanel rule={rule} meter={meter} onClose={() => select()} />
        ) : (
          type && <TypePanel type={type} onClose={() => select()} />
        )}
      </Card>
      {rules.length > 0 && <RuleTable meter={meter} />}
      {meter.status && <Health status={meter.status} />}
    </Page>
  );
}

function Totals({ meter }: { meter: Meter }) {
  const { status } = meter;
  const input = meter.rate(({ accepted }) => accepted);
  const output = meter.rate(({ cursor }) => cursor);
  const failures = status && total(status, "failures");
  const short = (value?: number) => (value === undefined ? undefined : formatShort(value));
  return (
    <Stats>
      <Stat
        label="Events in"
        value={short(input.now)}
        unit="/s"
        note={status && `${formatCount(status.accepted)} since the start`}
        chart={<Sparkline values={input.history} />}
      />
      <Stat
        label="Derived"
        value={short(output.now)}
        unit="/s"
        note={status && `${formatCount(status.cursor)} in all`}
        chart={<Sparkline values={output.history} color="var(--series-3)" />}
      />
      <Stat
        label="Open windows"
        value={short(status && total(status, "windows"))}
        note={status && (status.keys > 0 ? `for ${plural(status.keys, "key")}` : "none by key")}
      />
      <Stat
        label="Refused"
        value={short(status?.refused)}
        tone={status?.refused ? "warn" : undefined}
        note={status && `${formatCount(status.late)} late · ${formatCount(status.held)} held`}
      />
      <Stat
        label="Rule failures"
        value={short(failures)}
        tone={failures ? "bad" : undefined}
        note={status && (failures ? `in ${plural(status.rules.filter((rule) => rule.failures).length, "rule")}` : "since the start")}
      />
    </Stats>
  );
}
