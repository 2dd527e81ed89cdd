import { BellRing, EyeOff, KeyRound, PencilRuler, Send, Timer } from "lucide-react";
import type { Meter, Rate } from "../api/meter";
import { useNetwork, useTypes } from "../api/networks";
import type { EventType, Rule } from "../api/types";
import { Sparkline } from "../charts/Sparkline";
import { Badge, Code, Fact, Facts, LinkButton, Missing, SidePanel } from "../design";
import { typeLabel } from "../events/catalog";
import { writeJson } from "../lib/json";
import { networkPath, queryString } from "../lib/location";
import { formatCount, formatSeconds, formatShort } from "../lib/numbers";
import { Faults } from "./Health";
import { ruleNumbers } from "./numbers";

const counters = [
  ["windows", "Open windows"],
  ["events", "Events"],
  ["matches", "Matches"],
  ["derived", "Derived"],
  ["failures", "Failures"],
] as const;

/** These are shown only when they are not zero. */
const rarities = [
  ["suppressed", "Suppressed"],
  ["noKey", "Without a key"],
  ["overLimit", "Over a limit"],
  ["evicted", "Keys evicted"],
] as const;

export function RulePanel({ rule, meter, onClose }: { rule: Rule; meter: Meter; onClose: () => void }) {
  const network = useNetwork().name;
  const { status, input, output, cost } = ruleNumbers(meter, rule.name);
  const faults = meter.status?.faults.filter((fault) => fault.rule === rule.name) ?? [];
  return (
    <SidePanel
      title={rule.name}
      badge={<Badge>{rule.kind}</Badge>}
      onClose={onClose}
      footer={
        <>
          <LinkButton icon={BellRing} href={networkPath(network, "alerts") + queryString({ type: rule.outputs.join(",") })}>
            Its alerts
          </LinkButton>
          <LinkButton icon={PencilRuler} href={networkPath(network, "studio") + queryString({ rule: rule.name })}>
            Open in the studio
          </LinkButton>
        </>
      }
    >
      {rule.description && <p className="soft">{rule.description}</p>}
      {(rule.key.length > 0 || rule.window) && (
        <div className="row wrap">
          {rule.key.length > 0 && <Badge icon={KeyRound}>{rule.key.join(", ")}</Badge>}
          {rule.window && <Badge icon={Timer}>{rule.window}</Badge>}
        </div>
      )}
      <div className="overview-trends">
        <Trend label="Events in" rate={input} />
        <Trend label="Derived" rate={output} color="var(--series-3)" />
      </div>
      {faults.length > 0 && <Faults faults={faults} />}
      <div className="overview-counters">
        <Facts>
          {[...counters, ...rarities.filter(([name]) => status?.[name])].map(([name, label]) => (
            <Fact key={name} label={label}>
              {status && formatCount(status[name])}
            </Fact>
          ))}
          <Fact label="Time per event">{cost && formatSeconds(cost)}</Fact>
        </Facts>
      </div>
      {rule.definition && (
        <div className="stack tight">
          <h3>Definition</h3>
          <Code>{writeJson({ ...rule.definition, description: undefined }, 2)}</Code>
        </div>
      )}
    </SidePanel>
  );
}

function Trend({ label, rate, color }: { label: string; rate: Rate; color?: string }) {
  return (
    <div>
      <div className="row small">
        <span className="faint grow">{label}</span>
        <strong className="number">{rate.now === undefined ? <Missing why="Not measured yet" /> : `${formatShort(rate.now)}/s`}</strong>
      </div>
      <Sparkline values={rate.history} color={color} width="100%" />
    </div>
  );
}

export function TypePanel({ type, onClose }: { type: EventType; onClose: () => void }) {
  const network = useNetwork().name;
  const isDerived = useTypes().sources(type.name).length > 0;
  const query = queryString({ type: type.name });
  return (
    <SidePanel
      title={type.name}
      badge={<Badge>{isDerived ? "Derived" : "Input"}</Badge>}
      onClose={onClose}
      footer={
        isDerived ? (
          <LinkButton icon={BellRing} href={networkPath(network, "alerts") + query}>
            See these events
          </LinkButton>
        ) : (
          <LinkButton icon={Send} href={networkPath(network, "send") + query}>
            Send one
          </LinkButton>
        )
      }
    >
      {type.description && <p className="soft">{type.description}</p>}
      <ul className="overview-attributes">
        {type.attributes
          .filter((a) => !a.builtIn)
          .map((a) => (
            <li key={a.name}>
              <div className="row">
                <code className="clip">{a.name}</code>
                {a.sensitive && (
                  <Badge tone="warn" icon={EyeOff}>
                    Sensitive
                  </Badge>
                )}
                {a.required && <Badge>Required</Badge>}
                <span className="push faint small">{typeLabel(a)}</span>
              </div>
              {a.description && <p className="faint small">{a.description}</p>}
            </li>
          ))}
      </ul>
    </SidePanel>
  );
}
