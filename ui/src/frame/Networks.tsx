import { ArrowLeftRight, Boxes, CircleAlert, CircleStop, Play, Plus } from "lucide-react";
import { Link } from "wouter";
import type { Summary } from "../api/types";
import { Sparkline } from "../charts/Sparkline";
import { Badge, Button, Card, Empty, Missing, Page, Time } from "../design";
import { useCatalog } from "../api/networks";
import { useMeter } from "../api/meter";
import { navigate, networkPath } from "../lib/location";
import { formatCount, formatShort, plural } from "../lib/numbers";

const states = {
  running: { tone: "good", icon: Play, label: "Running" },
  stopped: { tone: "warn", icon: CircleStop, label: "Stopped" },
  failed: { tone: "bad", icon: CircleAlert, label: "Failed" },
  moving: { tone: "warn", icon: ArrowLeftRight, label: "Moving" },
} as const;

export function StateBadge({ network }: { network: Summary }) {
  const { label, ...look } = states[network.state];
  return (
    <Badge {...look} title={network.failure}>
      {label}
    </Badge>
  );
}

export function Networks({ networks }: { networks: Summary[] }) {
  const create = (
    <Button variant="primary" icon={Plus} needs="operate" onClick={() => navigate("/studio")}>
      New network
    </Button>
  );
  return (
    <Page
      title="Networks"
      about="Each network is a set of rules with its own events, windows and history."
      actions={networks.length > 0 && create}
    >
      <Card flush className={networks.length === 0 ? "grow" : undefined}>
        {networks.length === 0 ? (
          <Empty icon={Boxes} title="No networks yet" actions={create}>
            Write one in the rule studio, or start the server with <code>--rules FILE</code>.
          </Empty>
        ) : (
          <table className="table networks">
            <thead>
              <tr>
                <th>Network</th>
                <th>State</th>
                <th className="right">Rules</th>
                <th className="right">Events a second</th>
                <th className="right">Derived</th>
                <th className="right">Clock</th>
              </tr>
            </thead>
            <tbody>
              {networks.map((network) => (
                <NetworkRow key={network.name} network={network} />
              ))}
            </tbody>
          </table>
        )}
      </Card>
    </Page>
  );
}

function NetworkRow({ network }: { network: Summary }) {
  const structure = useCatalog(network).data?.structure;
  const input = useMeter(network.name, 3000).rate((status) => status.accepted);
  return (
    <tr>
      <td>
        <div className="row">
          <Link className="clip" href={networkPath(network.name)}>
            {network.name}
          </Link>
          <Badge>v{network.version}</Badge>
        </div>
        <div className="faint clip">{structure && (structure.description ?? plural(structure.types.length, "event type"))}</div>
      </td>
      <td>
        <StateBadge network={network} />
      </td>
      <td className="right">{structure?.rules.length}</td>
      <td className="right">
        <div className="row">
          <Sparkline values={input.history} width={80} height={22} />
          <span className="push">{input.now === undefined ? <Missing why="Not measured yet" /> : formatShort(input.now)}</span>
        </div>
      </td>
      <td className="right">{formatCount(network.cursor)}</td>
      <td className="right">
        <Time at={network.time} />
      </td>
    </tr>
  );
}
