import type { CSSProperties } from "react";
import { Link } from "wouter";
import { useApi } from "../api/client";
import { Badge, Card, Loaded, Missing, Notice, Page, Time, type Tone } from "../design";
import { networkPath } from "../lib/location";
import { plural } from "../lib/numbers";
import "./cluster.css";

interface Placement {
  name: string;
  home?: string;
  state: "running" | "opening" | "moving" | "failing";
  reason?: string;
  /** The server of each, or "" while it moves. */
  partitions: string[];
}

interface Cluster {
  name: string;
  self: string;
  servers: { address: string; started: string }[];
  networks: Placement[];
  warnings?: string[];
}

const tones: Record<Placement["state"], Tone> = { running: "good", opening: "accent", moving: "warn", failing: "bad" };
const colours = 8;

/** A server is known by its number, since colours alone do not tell everyone apart. */
function Mark({ cluster, address, label }: { cluster: Cluster; address: string; label?: string }) {
  const position = cluster.servers.findIndex((server) => server.address === address);
  const title = label && `${label}: ${address || "moving"}`;
  return (
    <span
      className={position < 0 ? "server-mark vacant" : "server-mark"}
      style={{ "--server": `var(--series-${position < 0 ? "other" : position % colours})` } as CSSProperties}
      role={title && "img"}
      aria-label={title}
      title={title}
    >
      {position < 0 ? "?" : position + 1}
    </span>
  );
}

function Servers({ cluster }: { cluster: Cluster }) {
  const partitions = cluster.networks.flatMap((network) => network.partitions);
  return (
    <Card title="Servers" flush>
      <table className="table">
        <thead>
          <tr>
            <th>Server</th>
            <th className="right">Home of</th>
            <th className="right">Holds</th>
            <th className="right">Started</th>
          </tr>
        </thead>
        <tbody>
          {cluster.servers.map(({ address, started }) => (
            <tr key={address}>
              <td>
                <div className="row">
                  <Mark cluster={cluster} address={address} />
                  <span className="clip">{address}</span>
                  {address === cluster.self && <Badge>Serves this page</Badge>}
                </div>
              </td>
              <td className="right">{plural(cluster.networks.filter(({ home }) => home === address).length, "network")}</td>
              <td className="right">{plural(partitions.filter((owner) => owner === address).length, "partition")}</td>
              <td className="right">
                <Time at={started} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

function Placements({ cluster }: { cluster: Cluster }) {
  return (
    <Card title="Networks" note="A home orders a network’s events and writes its output. Its partitions hold the open windows." flush>
      <table className="table placements">
        <thead>
          <tr>
            <th>Network</th>
            <th>State</th>
            <th>Home</th>
            <th>Partitions</th>
          </tr>
        </thead>
        <tbody>
          {cluster.networks.map(({ name, home, state, reason, partitions }) => (
            <tr key={name}>
              <td>
                <Link href={networkPath(name)}>{name}</Link>
              </td>
              <td>
                <Badge tone={tones[state]}>{state}</Badge> <span className="faint small">{reason}</span>
              </td>
              <td>
                {home ? (
                  <div className="row">
                    <Mark cluster={cluster} address={home} />
                    {home}
                  </div>
                ) : (
                  <Missing why="No server is its home just now" />
                )}
              </td>
              <td>
                <div className="server-marks">
                  {partitions.map((owner, partition) => (
                    <Mark key={partition} cluster={cluster} address={owner} label={`Partition ${partition}`} />
                  ))}
                </div>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

export default function ClusterPage() {
  const query = useApi<Cluster>("/cluster", { refetchInterval: 2000 });
  return (
    <Page
      title="Cluster"
      badges={query.data && <Badge>{query.data.name}</Badge>}
      about="Which server does what. Any of them answers for all."
    >
      <Loaded query={query}>
        {(cluster) => (
          <>
            {cluster.warnings?.map((warning) => (
              <Notice key={warning} tone="warn">
                {warning}
              </Notice>
            ))}
            <Servers cluster={cluster} />
            {cluster.networks.length > 0 && <Placements cluster={cluster} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
