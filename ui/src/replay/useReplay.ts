import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import type { DerivedEvent } from "../api/types";
import { parseJson, writeJson } from "../lib/json";
import { useQueryParams } from "../lib/location";
import { connect, type Connection, type Frame, type Query } from "./socket";

export const speeds = [0.5, 1, 2, 5, 10, 30, 60, 120, 600, 3600];
export const slices = [1000, 10_000, 60_000, 300_000, 900_000, 3_600_000];

// Browsers limit how often a page may change its address.
const addressMillis = 500;
const retryMillis = 2000;
const lastTime = Date.parse("9999-12-31T00:00:00Z");

interface Options {
  query: Query;
  usualSpeed: number;
  /** Whether the user may choose a granularity. */
  thins?: boolean;
  /** The replay starts afresh at a time. What was played before no longer counts. */
  onMove: (time: number) => void;
  /** In the order of time. Each event stands for as many more as are omitted at its index. */
  onEvents: (events: DerivedEvent[], omitted?: number[]) => void;
}

interface Position {
  at: number;
  /** The times of the next event and of the first that is stored, once the server has told them. */
  next?: number;
  first?: number;
  ended?: boolean;
}

function timeIn(text: string | null | undefined) {
  const time = /^-?\d+$/.test(text ?? "") ? Number(text) : Date.parse(text ?? "");
  return Math.abs(time) <= lastTime ? time : undefined;
}

/** Whether the URL asks for a replay. */
export const useIsReplay = () => timeIn(useQueryParams()[0].get("at")) !== undefined;

/**
 * A screen's replay of stored events. Its position, speed and granularity live in the URL, which opens it paused.
 * Without a position the screen is live, and no socket is open. It goes live when it has played the last stored event.
 */
export function useReplay(network: string, { query, usualSpeed, thins, onMove, onEvents }: Options) {
  const [params, setParams] = useQueryParams();
  const speed = speeds.find((one) => String(one) === params.get("speed")) ?? usualSpeed;
  const every = (thins && slices.find((one) => String(one) === params.get("every"))) || 0;
  const by = (every && params.get("by")) || undefined;
  const addressed = timeIn(params.get("at"));

  const [position, setPosition] = useState<Position>();
  const [playing, setPlaying] = useState(false);
  const [trouble, setTrouble] = useState<{ reason?: Error }>();
  const [attempt, setAttempt] = useState(0);
  const connection = useRef<Connection>(undefined);
  /** The time that this hook last put in the URL. Any other there is the user's doing. */
  const written = useRef<number>(undefined);
  const isOpen = position !== undefined;

  function address(at: number | undefined) {
    if (at === written.current) return;
    written.current = at;
    setParams({ at: at === undefined ? undefined : new Date(at).toISOString().replace(".000", "") });
  }

  function moveTo(time: number) {
    const at = Math.min(Math.max(Math.round(time), query.from ?? -lastTime), query.to ?? lastTime);
    if (!isOpen) address(at);
    setPosition({ at, first: position?.first });
    onMove(at);
    connection.current?.say({ at });
  }

  function goLive() {
    address(undefined);
    setPosition(undefined);
    setPlaying(false);
    setTrouble(undefined);
  }

  const follow = useEffectEvent(() => {
    if (addressed === written.current) return;
    written.current = addressed;
    if (addressed === undefined) goLive();
    else moveTo(addressed);
  });
  useLayoutEffect(() => follow(), [addressed]);

  const note = useEffectEvent(() => position && address(position.at));
  useEffect(() => {
    const timer = isOpen ? setInterval(() => note(), addressMillis) : undefined;
    return () => clearInterval(timer);
  }, [isOpen]);

  const onFrame = useEffectEvent((frame: Frame, isCurrent: boolean) => {
    if (frame.events.length > 0) onEvents(frame.events, frame.omitted);
    setTrouble(undefined);
    setPosition(
      (before) =>
        before && { at: Date.parse(frame.at), next: timeIn(frame.next), first: timeIn(frame.first) ?? before.first, ended: frame.end },
    );
    if (!frame.end || !isCurrent || frame.speed === 0) return;
    if (query.to === undefined) goLive();
    else setPlaying(false);
  });
  // A new socket starts with a move, so that a lost connection neither loses nor repeats an event.
  const begin = useEffectEvent(() => position && moveTo(position.at));
  const queryText = writeJson(query);
  useEffect(() => {
    if (!isOpen) return;
    let retrying: number | undefined;
    const opened = connect(network, parseJson(queryText) as Query, {
      onFrame: (frame, isCurrent) => onFrame(frame, isCurrent),
      onLost(reason, isFinal) {
        setTrouble({ reason });
        if (isFinal) setPlaying(false);
        else retrying = window.setTimeout(() => setAttempt(attempt + 1), retryMillis);
      },
    });
    connection.current = opened;
    begin();
    return () => {
      clearTimeout(retrying);
      opened.close();
      connection.current = undefined;
    };
  }, [isOpen, network, queryText, attempt]);

  // These run again for each new socket. They are apart because a change of granularity ends the slice under way.
  useEffect(() => connection.current?.say({ speed: playing ? speed : 0 }), [playing, speed, isOpen, network, queryText, attempt]);
  useEffect(() => connection.current?.say({ every, by: by ? [by] : [] }), [every, by, isOpen, network, queryText, attempt]);

  return {
    /** Undefined while the screen is live. */
    position,
    playing,
    speed,
    every,
    by,
    /** Set while no socket is open. It has a reason unless the connection was lost. */
    trouble,
    moveTo,
    goLive,
    setPlaying(now: boolean) {
      setPlaying(now);
      if (now && trouble) setAttempt(attempt + 1);
    },
    setSpeed: (chosen: number) => setParams({ speed: chosen === usualSpeed ? undefined : chosen }),
    setGranularity: (every: number, by?: string) => setParams({ every: every || undefined, by: every ? by : undefined }),
  };
}

export type Replay = ReturnType<typeof useReplay>;
