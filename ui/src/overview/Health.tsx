import { CircleCheck } from "lucide-react";
import { messageOf, silentSince } from "../api/client";
import type { Meter } from "../api/meter";
import { useNetwork } from "../api/networks";
import type { Status } from "../api/types";
import { Age, Badge, Card, Fact, Facts, Notice, Time } from "../design";
import { formatBytes, formatCount, plural } from "../lib/numbers";
import { useStore } from "../lib/store";
import { Topics } from "./Topics";

/** What keeps the network from working, if anything does. */
export function Troubles({ meter: { status, query } }: { meter: Meter }) {
  const { state, failure } = useNetwork();
  const silent = useStore(silentSince) !== undefined;
  const { journalError, storeError, snapshotError } = status?.storage ?? {};
  return (
    <>
      {state === "failed" && (
        <Notice tone="bad">
          <strong>The network has failed.</strong> {messageOf(failure)} A start or a save revives it.
        </Notice>
      )}
      {state === "stopped" && (
        <Notice tone="warn">
          <strong>The network is stopped.</strong> It refuses events until it is started.
        </Notice>
      )}
      {Object.entries({ journal: journalError, store: storeError, snapshot: snapshotError }).map(
        ([part, error]) =>
          error && (
            <Notice key={part} tone="bad">
              <strong>The {part} cannot be written.</strong> {messageOf(error)}
            </Notice>
          ),
      )}
      {query.error && !silent && (
        <Notice tone="warn">
          {status ? (
            <>
              The numbers are <Age since={query.dataUpdatedAt} /> old.{" "}
            </>
          ) : (
            "The numbers could not be read. "
          )}
          {messageOf(query.error)}
        </Notice>
      )}
    </>
  );
}

export function Faults({ faults, named }: { faults: Status["faults"]; named?: boolean }) {
  return (
    <ul className="stack tight">
      {faults
        .slice(-5)
        .reverse()
        .map((fault, i) => (
          <li key={i} className="overview-fault">
            <span className="row small">
              <Badge tone={fault.limit ? "warn" : "bad"}>{fault.limit ? "Limit" : "Failure"}</Badge>
              {named && <strong className="clip">{fault.rule}</strong>}
              <Time at={fault.time} />
            </span>
            <span className="soft">{fault.message}</span>
          </li>
        ))}
    </ul>
  );
}

const Fine = ({ children }: { children: string }) => (
  <p className="row faint">
    <CircleCheck className="good" aria-hidden />
    {children}
  </p>
);

export function Health({ status }: { status: Status }) {
  const oddities = [
    ...Object.entries(status.defaulted ?? {}).map(([name, count]) => ({ name, count, what: "missing from" })),
    ...Object.entries(status.unknown ?? {}).map(([name, count]) => ({ name, count, what: "not declared, but in" })),
  ].sort((a, b) => b.count - a.count);
  return (
    <div className="overview-health">
      <Card title="Latest faults">
        {status.faults.length > 0 ? <Faults faults={status.faults} named /> : <Fine>No rule has failed or met a limit.</Fine>}
      </Card>
      <Card title="Attributes">
        {oddities.length === 0 ? (
          <Fine>None was missing or unknown.</Fine>
        ) : (
          <ul className="stack tight">
            {oddities.slice(0, 8).map(({ name, count, what }) => (
              <li key={what + name}>
                <code>{name}</code>{" "}
                <span className="faint">
                  is {what} {plural(count, "event")}
                </span>
              </li>
            ))}
            {oddities.length > 8 && <li className="faint">and {formatCount(oddities.length - 8)} more</li>}
          </ul>
        )}
      </Card>
      <Card title="Storage and adapters">
        <Facts>
          <Fact label="Journal">{formatBytes(status.storage.journalBytes)}</Fact>
          <Fact label="Queued">{plural(status.storage.queued, "request")}</Fact>
          <Fact label="Not yet stored">{plural(status.storage.unstored, "event")}</Fact>
          {status.kafka && <Topics kafka={status.kafka} />}
          {status.adapters.map((adapter) => (
            <Fact key={adapter.role + adapter.name} label={adapter.name} title={`${adapter.type} ${adapter.role}`}>
              <Badge>{adapter.state}</Badge> {adapter.waiting > 0 && `${formatCount(adapter.waiting)} waiting `}
              <span className="faint small">{adapter.reason}</span>
            </Fact>
          ))}
        </Facts>
      </Card>
    </div>
  );
}
