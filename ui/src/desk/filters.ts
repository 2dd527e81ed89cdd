import { useUser } from "../api/session";
import { toast } from "../design";
import { messageOf } from "../api/client";
import { navigate } from "../lib/location";
import { recall, remember } from "../lib/store";
import { ask, type Desk } from "./desk";
import type { List } from "./types";

export const views = [
  { value: "open", label: "Open" },
  { value: "new", label: "New" },
  { value: "mine", label: "Mine" },
  { value: "escalated", label: "Escalated" },
  { value: "closed", label: "Closed" },
  { value: "all", label: "All" },
] as const;

/** The URL's parameters that narrow the queue. They have the names of the route's. */
export const narrowing = ["pattern", "country", "owner", "minCertainty", "minAmount"] as const;

export const viewOf = (params: URLSearchParams) => views.find(({ value }) => value === params.get("show"))?.value ?? "open";

const passed = (params: URLSearchParams) =>
  Object.fromEntries([...narrowing, "sort", "order"].map((name) => [name, params.get(name) ?? undefined]));

/** The route's query for the queue's URL. */
export function useCaseQuery(params: URLSearchParams): Record<string, string | undefined> {
  const [view, me] = [viewOf(params), useUser()?.name];
  if (view === "mine") return { ...passed(params), state: "open", owner: me };
  return { ...passed(params), state: view === "all" ? undefined : view };
}

// A case's URL is the same for everyone, so the queue that led there is kept beside it.
const shelfOf = (desk: Desk) => `queue.${desk.network}`;
export const rememberQueue = (desk: Desk, search: string) => remember(shelfOf(desk), search, "sessionStorage");
const lastQueue = (desk: Desk) => new URLSearchParams(recall(shelfOf(desk), "sessionStorage"));
export const queuePath = (desk: Desk) => `${desk.path("desk")}?${lastQueue(desk)}`.replace(/\?$/, "");

/** Cases that were passed over, so that "next" moves on and does not go back and forth. */
const skipped = new Set<string>();

/** Opens the first case of the last queue that nobody has. From the queue itself it starts afresh. */
export async function openNext(desk: Desk, from?: number) {
  if (from === undefined) skipped.clear();
  else skipped.add(desk.casePath(from));
  const params = lastQueue(desk);
  const query = {
    ...passed(params),
    state: viewOf(params) === "escalated" ? "escalated" : "new",
    owner: undefined,
    limit: skipped.size + 100,
  };
  try {
    const { cases } = await ask<List>(desk.path("cases"), { query });
    const next = cases.find(({ id, owner }) => !owner && !skipped.has(desk.casePath(id)));
    if (next) return navigate(desk.casePath(next.id));
    skipped.clear();
    toast("No further case is waiting.", "neutral");
  } catch (error) {
    toast(messageOf(error), "bad");
  }
}
