import { useState } from "react";
import { Link } from "wouter";
import { messageOf } from "../api/client";
import { useNetwork } from "../api/networks";
import { useStream } from "../api/stream";
import type { DerivedEvent, Receipt } from "../api/types";
import { Card, Notice, Time } from "../design";
import { EventSummary, TypeName } from "../events/values";
import { networkPath } from "../lib/location";

export interface Sent {
  receipt: Receipt;
  /** The network's cursor before the event was sent. */
  after: number;
}

const maxShown = 5;

export function Outcome({ sent, error }: { sent?: Sent; error: Error | null }) {
  const network = useNetwork().name;
  const [derived, setDerived] = useState<DerivedEvent[]>([]);
  useStream(network, sent?.receipt.accepted && derived.length < maxShown ? sent.after : undefined, {
    onEvents: (events) => setDerived((before) => [...before, ...events].slice(0, maxShown)),
  });
  const receipt = sent?.receipt;
  const problem = receipt?.problems?.[0];
  return (
    <Card title="Outcome">
      <div className="stack">
        {!receipt && !error && <p className="faint">The server’s answer will appear here, with what the rules derive next.</p>}
        {error && <Notice tone="bad">{messageOf(error)}</Notice>}
        {problem && (
          <Notice tone={receipt.accepted ? "warn" : "bad"}>
            <strong>It was {problem.kind}:</strong> {problem.reason}
          </Notice>
        )}
        {receipt && !problem && <Notice tone="good">The event was accepted.</Notice>}
        {receipt?.warnings?.map((warning) => (
          <Notice key={warning} tone="warn">
            {messageOf(warning)}
          </Notice>
        ))}
        {Boolean(receipt?.accepted) && (
          <div className="stack tight">
            <h3>Derived next, from any input</h3>
            {derived.length === 0 && <p className="faint">Nothing so far.</p>}
            {derived.map((event) => (
              <Link key={event.Cursor} className="send-derived" href={networkPath(network, "alerts", event.Cursor)}>
                <span className="row">
                  <TypeName name={event.Name} />
                  <span className="push faint small">
                    <Time at={event.OccurrenceTime} precision="clock" />
                  </span>
                </span>
                <span className="clip small">
                  <EventSummary event={event} />
                </span>
              </Link>
            ))}
          </div>
        )}
      </div>
    </Card>
  );
}
