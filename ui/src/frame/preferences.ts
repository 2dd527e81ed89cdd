import { createStore, recall, remember, useStore } from "../lib/store";

function preference<T extends string>(key: string, choices: readonly [T, ...T[]]) {
  const store = createStore(choices.find((choice) => choice === recall(key)) ?? choices[0]);
  store.subscribe(() => remember(key, store.get()));
  return store;
}

export const theme = preference("theme", ["system", "light", "dark"]);

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const dark = createStore(false);

function applyTheme() {
  document.documentElement.dataset.theme = theme.get();
  dark.set(theme.get() === "system" ? systemIsDark.matches : theme.get() === "dark");
}

theme.subscribe(applyTheme);
systemIsDark.addEventListener("change", applyTheme);
applyTheme();

export const useDark = () => useStore(dark);

export const zoneChoice = preference("zone", ["utc", "local"]);

export const localZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The IANA name of the zone in which times are shown. */
export const useZone = () => (useStore(zoneChoice) === "utc" ? "UTC" : localZone);
