import { QueryClient, useQuery, type UseQueryOptions } from "@tanstack/react-query";
import { isObject, parseJson, writeJson } from "../lib/json";
import { queryString } from "../lib/location";
import { createStore } from "../lib/store";

export const apiRoot = "/api/v1";

/** A problem document. The status is 0 and the code "unreachable" if no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly body: Record<string, unknown> = {},
  ) {
    super(detail);
  }
}

/** An error as a sentence. */
export function messageOf(error: unknown) {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(/^[a-z]+ /, (word) => word[0]!.toUpperCase() + word.slice(1)) + (/[.?!]$/.test(text) ? "" : ".");
}

export const token = createStore<string | undefined>(undefined);
/** The last answer that turned the token down. */
export const rejection = createStore<ApiError | undefined>(undefined);
/** When the server last answered, while it does not. */
export const silentSince = createStore<number | undefined>(undefined);
let lastAnswer = Date.now();

function noteAnswer(answered: boolean) {
  if (answered) lastAnswer = Date.now();
  const wasSilent = silentSince.get() !== undefined;
  if (answered !== wasSilent) return;
  silentSince.set(answered ? undefined : lastAnswer);
  if (answered)
    void queries.refetchQueries({ type: "active", predicate: (query) => query.state.status === "error" }, { cancelRefetch: false });
}

export interface Call {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  query?: Parameters<typeof queryString>[0];
  /** Sent as JSON, in place of a body. */
  json?: unknown;
  body?: BodyInit;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Calls a route under /api/v1, and throws an ApiError unless it succeeds. With a body, the method is POST by default. */
export async function request(path: string, { method, query, json, body, headers, signal }: Call = {}): Promise<Response> {
  const sent = json === undefined ? body : writeJson(json);
  const bearer = token.get();
  let response;
  try {
    response = await fetch(apiRoot + path + queryString(query), {
      method: method ?? (sent === undefined ? "GET" : "POST"),
      body: sent,
      headers: {
        ...(json !== undefined && { "Content-Type": "application/json" }),
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
        ...headers,
      },
      signal,
    });
  } catch (error) {
    if (error instanceof DOMException && error.name === "AbortError") throw error;
    noteAnswer(false);
    throw new ApiError(0, "unreachable", "the server does not answer");
  }
  const error = response.ok ? undefined : await problemOf(response);
  noteAnswer(!error || !["unreachable", "starting"].includes(error.code));
  if (!error) return response;
  if (error.status === 401 && bearer === token.get()) rejection.set(error);
  throw error;
}

/** Opens a websocket route, unless the token has a sign that a subprotocol cannot hold, such as = or /. */
export function openSocket(path: string) {
  const bearer = token.get();
  try {
    return new WebSocket(location.origin.replace(/^http/, "ws") + apiRoot + path, bearer ? ["portent", `bearer.${bearer}`] : ["portent"]);
  } catch {
    return undefined;
  }
}

async function problemOf(response: Response) {
  const problem = await response
    .text()
    .then(parseJson)
    .catch(() => undefined);
  if (isObject(problem) && typeof problem.code === "string" && typeof problem.detail === "string") {
    return new ApiError(response.status, problem.code, problem.detail, problem);
  }
  // This comes from a proxy.
  return new ApiError(
    response.status,
    response.status >= 502 ? "unreachable" : "unknown",
    `the answer was ${response.status} ${response.statusText}`,
  );
}

/** Like request, but gives the answer's JSON. */
export async function api<T>(path: string, call?: Call): Promise<T> {
  const text = await (await request(path, call)).text();
  return (text === "" ? undefined : parseJson(text)) as T;
}

export const queries = new QueryClient({
  defaultOptions: {
    // A server on this machine is still there when the browser is offline.
    queries: { networkMode: "always", retry: false, refetchOnWindowFocus: false },
    mutations: { networkMode: "always" },
  },
});

/** Reads a route. Its key is [path, query], so `queries.invalidateQueries({ queryKey: [path] })` reads it again. */
export function useApi<T>(
  path: string,
  { query, ...options }: Pick<Call, "query"> & Omit<UseQueryOptions<T>, "queryKey" | "queryFn"> = {},
) {
  return useQuery({ queryKey: [path, query], queryFn: ({ signal }) => api<T>(path, { query, signal }), ...options });
}
