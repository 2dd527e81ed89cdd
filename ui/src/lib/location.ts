import { useMemo } from "react";
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";

export { navigate };

type Query = Record<string, string | number | boolean | undefined>;

export function queryString(query: Query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length > 0 ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** A path from its segments, which may hold any character. */
export const pathOf = (...segments: (string | number)[]) => `/${segments.map(encodeURIComponent).join("/")}`;

/** `/networks/NAME/…`, which is both a screen's URL and an API route. */
export const networkPath = (network: string, ...rest: (string | number)[]) => pathOf("networks", network, ...rest);

/** The path's segments, decoded exactly once. */
export function useSegments() {
  const path = usePathname();
  return useMemo(() => path.split("/").filter(Boolean).map(decode), [path]);
}

function decode(segment: string) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** The URL's query, and a way to change some of it. An empty value removes a parameter. */
export function useQueryParams() {
  const search = useSearch();
  return [useMemo(() => new URLSearchParams(search), [search]), setQueryParams] as const;
}

function setQueryParams(changes: Query, { replace = true, state = history.state as unknown } = {}) {
  navigate(location.pathname + queryString({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes }), {
    replace,
    state,
  });
}
