import { useEffect, useEffectEvent, useState } from "react";
import { parseJson } from "../lib/json";
import { networkPath, queryString } from "../lib/location";
import { createStore } from "../lib/store";
import { api, ApiError, openSocket, silentSince } from "./client";
import type { DerivedEvent } from "./types";

/** How many streams are trying to get their connection back. */
export const brokenStreams = createStore(0);

export interface Listener {
  /** Each event once, oldest first, in batches at most five times a second. */
  onEvents: (events: DerivedEvent[]) => void;
  /** Retention deleted some before they could be sent. */
  onMissed?: (count: number) => void;
  /** The cursor means nothing now, since the network was made again or restored. The stream has ended. */
  onReset?: () => void;
}

const batchMillis = 200;
const longestWait = 5000;

function follow(network: string, after: number, listener: Listener, onLive: (live: boolean) => void) {
  let socket: WebSocket | undefined;
  let batch: DerivedEvent[] = [];
  let flushing: number | undefined;
  let retrying: number | undefined;
  let failures = 0;
  let broken = false;
  let ended = false;

  function setBroken(now: boolean) {
    brokenStreams.set(brokenStreams.get() + Number(now) - Number(broken));
    broken = now;
  }

  function flush() {
    const events = batch;
    [batch, flushing] = [[], undefined];
    listener.onEvents(events);
  }

  function connect() {
    socket = openSocket(networkPath(network, "stream") + queryString({ after }));
    if (!socket) return void poll();
    socket.onopen = () => {
      failures = 0;
      setBroken(false);
      onLive(true);
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const message = parseJson(data) as DerivedEvent | { Missed: number; Cursor?: undefined };
      if (message.Cursor === undefined) listener.onMissed?.(message.Missed);
      else take(message);
    };
    socket.onclose = retry;
  }

  function take(event: DerivedEvent) {
    after = event.Cursor;
    batch.push(event);
    flushing ??= window.setTimeout(flush, batchMillis);
  }

  async function poll() {
    try {
      const page = await api<{ events: DerivedEvent[]; next: number; missed?: number }>(networkPath(network, "derived"), {
        query: { after },
      });
      if (ended) return;
      if (page.missed) listener.onMissed?.(page.missed);
      page.events.forEach((event, i) => take({ ...event, Cursor: page.next - page.events.length + i + 1 }));
      after = page.next;
      setBroken(false);
      onLive(true);
      retrying = window.setTimeout(() => void poll(), page.events.length > 0 ? batchMillis : 1000);
    } catch {
      if (!ended) retry();
    }
  }

  function hangUp() {
    if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
    const closing = socket;
    // Closing one that has not opened makes the browser log a complaint.
    if (closing?.readyState === WebSocket.CONNECTING) closing.onopen = () => closing.close();
    else closing?.close();
    socket = undefined;
    clearTimeout(retrying);
  }

  function retry() {
    hangUp();
    setBroken(true);
    onLive(false);
    retrying = window.setTimeout(() => void probe(), Math.min(250 * 2 ** failures++, longestWait) * (0.5 + Math.random() / 2));
  }

  // A failed handshake does not tell a page why. A plain request does, and also signs out a revoked token.
  async function probe() {
    try {
      await api(networkPath(network, "derived"), { query: { after, limit: 1 } });
      if (!ended) connect();
    } catch (error) {
      if (ended) return;
      if (error instanceof ApiError && error.code === "cursor-ahead") {
        setBroken(false);
        listener.onReset?.();
      } else retry();
    }
  }

  // A dead link may leave a socket open and mute for minutes.
  const unsubscribe = silentSince.subscribe(() => {
    if (socket && silentSince.get() !== undefined) retry();
  });
  connect();
  return () => {
    ended = true;
    unsubscribe();
    hangUp();
    clearTimeout(flushing);
    setBroken(false);
  };
}

/**
 * Follows a network's derived events after a cursor, and resumes over a lost connection without a gap or a repeat.
 * It waits while `after` is undefined, and starts again when that changes. It returns whether it is connected.
 */
export function useStream(network: string, after: number | undefined, listener: Listener) {
  const [live, setLive] = useState(false);
  const onEvents = useEffectEvent((events: DerivedEvent[]) => listener.onEvents(events));
  const onMissed = useEffectEvent((count: number) => listener.onMissed?.(count));
  const onReset = useEffectEvent(() => listener.onReset?.());
  useEffect(() => {
    if (after === undefined) return;
    const stop = follow(
      network,
      after,
      { onEvents: (events) => onEvents(events), onMissed: (count) => onMissed(count), onReset: () => onReset() },
      setLive,
    );
    return () => {
      stop();
      setLive(false);
    };
  }, [network, after]);
  return live;
}
