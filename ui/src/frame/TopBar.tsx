import { ChevronRight, Unplug } from "lucide-react";
import { Link } from "wouter";
import { silentSince } from "../api/client";
import { brokenStreams } from "../api/stream";
import type { Summary } from "../api/types";
import { Age, Missing, Time } from "../design";
import { classes } from "../lib/classes";
import { useStore } from "../lib/store";
import type { Screen } from "./screens";
import { screenPath } from "./Sidebar";

export function TopBar({ network, screen, nested }: { network?: Summary; screen?: Screen; nested: boolean }) {
  const silent = useStore(silentSince) !== undefined;
  const broken = useStore(brokenStreams) > 0 || silent;
  return (
    <div className="top-bar">
      <nav className="crumbs" aria-label="You are here">
        <Link href="/networks">Networks</Link>
        {network && (
          <>
            <ChevronRight aria-hidden />
            <Link className="clip" href={screenPath(network.name)}>
              {network.name}
            </Link>
          </>
        )}
        {network && screen && (
          <>
            <ChevronRight aria-hidden />
            {nested ? <Link href={screenPath(network.name, screen)}>{screen.label}</Link> : <span>{screen.label}</span>}
          </>
        )}
      </nav>
      {network && (
        <span
          className="row small"
          title={
            network.clock === "event"
              ? "The clock follows the events’ own times."
              : "The clock follows the events’ arrival. This is when it last moved."
          }
        >
          <span className="faint">{network.clock === "event" ? "Event time" : "Last active"}</span>
          {network.time ? <Time at={network.time} /> : <Missing why="No event has set the clock yet" />}
        </span>
      )}
      <span className={classes("connection", broken ? "warn" : "good")} role="status" aria-label="Connection">
        <i />
        {broken ? "Reconnecting" : "Connected"}
      </span>
    </div>
  );
}

export function StaleBanner() {
  const since = useStore(silentSince);
  if (since === undefined) return null;
  return (
    <div className="banner warn">
      <Unplug aria-hidden />
      <strong role="alert">The server does not answer.</strong>
      <span>
        What you see is <Age since={since} /> old. It will catch up when the connection is back.
      </span>
    </div>
  );
}
