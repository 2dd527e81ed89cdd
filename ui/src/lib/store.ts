import { useSyncExternalStore } from "react";

/** A value outside React that components can watch. */
export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  subscribe: (listener: () => void) => () => void;
}

export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      listeners.forEach((listener) => listener());
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export const useStore = <T>(store: Store<T>) => useSyncExternalStore(store.subscribe, store.get);

type Shelf = "localStorage" | "sessionStorage";

// A browser may forbid storage. The dashboard then works, and forgets.
export function recall(key: string, shelf: Shelf = "localStorage") {
  try {
    return window[shelf].getItem(`portent.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string | undefined, shelf: Shelf = "localStorage") {
  try {
    if (value === undefined) window[shelf].removeItem(`portent.${key}`);
    else window[shelf].setItem(`portent.${key}`, value);
  } catch {
    return;
  }
}
