import { api, ApiError, openSocket, silentSince } from "../api/client";
import type { DerivedEvent } from "../api/types";
import { parseJson, writeJson } from "../lib/json";
import { networkPath } from "../lib/location";

export interface Query {
  types: string[];
  except?: string[];
  text?: string;
  from?: number;
  to?: number;
}

export interface Control {
  at?: number;
  speed?: number;
  every?: number;
  by?: string[];
}

export interface Frame {
  at: string;
  speed: number;
  events: DerivedEvent[];
  omitted?: number[];
  next?: string;
  first?: string;
  end?: boolean;
}

interface Listener {
  /** A frame is current once the server has heard all that was said. None comes from before the last move. */
  onFrame: (frame: Frame, isCurrent: boolean) => void;
  /** The socket has ended. Without a reason, its connection was lost. */
  onLost: (reason: Error | undefined, isFinal: boolean) => void;
}

export interface Connection {
  say: (control: Control) => void;
  close: () => void;
}

// A failed handshake does not tell a page why. A plain request does, but for the 400 that says "this is a websocket".
const whyRefused = (path: string) =>
  api(path).then(
    () => undefined,
    (error: unknown) => (error instanceof ApiError && ![0, 400].includes(error.status) ? error : undefined),
  );

/** Opens a replay, which starts with the first control. */
export function connect(network: string, query: Query, listener: Listener): Connection {
  const path = networkPath(network, "replay");
  const socket = openSocket(path);
  if (!socket) {
    listener.onLost(
      new Error("a websocket cannot carry this token, so nothing can be played; ask an admin for one that the server makes"),
      true,
    );
    return { say: () => undefined, close: () => undefined };
  }
  let unsent: Control | undefined;
  let [said, moved, opened, closed] = [0, 0, false, false];

  function say(control: Control) {
    if (!opened) return void (unsent = { ...unsent, ...control });
    if (socket?.readyState !== WebSocket.OPEN) return;
    socket.send(writeJson({ ...(said === 0 && query), ...control, id: ++said }));
    if (control.at !== undefined) moved = said;
  }

  function close() {
    closed = true;
    unsubscribe();
    // Closing one that has not opened makes the browser log a complaint.
    if (opened) socket?.close();
  }

  function lose(reason?: Error, isFinal = false) {
    if (closed) return;
    close();
    listener.onLost(reason, isFinal);
  }

  // A dead link may leave a socket open and mute for minutes.
  const unsubscribe = silentSince.subscribe(() => silentSince.get() !== undefined && lose());
  socket.onopen = () => {
    opened = true;
    if (closed) socket.close();
    else if (unsent) say(unsent);
  };
  socket.onmessage = ({ data }: MessageEvent<string>) => {
    const message = parseJson(data) as { id: number } & (Frame | { error: string });
    if ("error" in message) lose(new Error(message.error), true);
    else if (!closed && message.id >= moved) listener.onFrame(message, message.id === said);
  };
  socket.onclose = () => (opened || closed ? lose() : void whyRefused(path).then(lose));
  return { say, close };
}
