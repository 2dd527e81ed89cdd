import { useUser } from "../api/session";
import { isObject, parseJson, writeJson } from "../lib/json";
import { createStore, recall, remember, useStore, type Store } from "../lib/store";

export interface Draft {
  /** Absent while the rules are the deployed ones. */
  text?: string;
  /** The deployed text that the edit began from. */
  base?: string;
  /** Absent until the user has changed them. They outlive a deploy. */
  tests?: string;
}

const stores = new Map<string, Store<Draft>>();

function restore(key: string): Draft {
  try {
    const kept = parseJson(recall(key, "sessionStorage") ?? recall(key) ?? "{}");
    return isObject(kept) && Object.values(kept).every((value) => typeof value === "string") ? kept : {};
  } catch {
    return {};
  }
}

/** The tab's own copy comes first, so that two tabs do not swap drafts on a reload. The browser's copy outlives the tab. */
export function draftOf(user: string | undefined, network: string | undefined) {
  const key = `draft.${writeJson([user, network])}`;
  if (!stores.has(key)) {
    const store = createStore(restore(key));
    store.subscribe(() => {
      remember(key, writeJson(store.get()));
      remember(key, writeJson(store.get()), "sessionStorage");
    });
    stores.set(key, store);
  }
  return stores.get(key)!;
}

// The browser's copy is missing if storage is full or forbidden, or another tab has written over it.
addEventListener("beforeunload", (event) => {
  for (const [key, store] of stores) {
    const kept = writeJson(store.get());
    if (kept !== "{}" && kept !== recall(key)) event.preventDefault();
  }
});

export function useDraft(network: string | undefined) {
  const store = draftOf(useUser()?.name, network);
  return [useStore(store), store] as const;
}
