import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, ApiError, request, useApi } from "../api/client";
import { networkPath } from "../lib/location";
import type { Problem } from "./editor/Editor";
import type { FunctionEntry, Language } from "./editor/help";
import type { Schema } from "./editor/schema";
import { editable } from "./text/layout";

export interface Effect {
  rule: string;
  fate: "kept" | "reset" | "added" | "removed";
  windows: number;
  caughtUp?: { from?: string; covers: boolean; why?: string };
}

export interface Saved {
  version: number;
  pending?: boolean;
  warnings: Problem[];
  rules: Effect[];
  resetAll?: string;
  released?: number;
}

export interface Version {
  version: number;
  saved: string;
  author: string;
  comment: string;
}

export interface Recipe {
  name: string;
  title: string;
  description: string;
  source: string;
  tests: string;
}

/** A version's rules. */
export interface Source {
  version: number;
  text: string;
}

export const jsonBody = { "Content-Type": "application/json" };

/** A network that is deleted and made again has the same numbers, so nothing is kept once it is off the screen. */
export const useSource = (network: string, version: number) =>
  useQuery({
    queryKey: [networkPath(network, "versions", version)],
    async queryFn({ signal }): Promise<Source> {
      return { version, text: editable(await (await request(networkPath(network, "versions", version), { signal })).text()) };
    },
    gcTime: 0,
    placeholderData: (previous) => previous,
  });

export const useVersions = (network: string, newest: number) =>
  useQuery({
    queryKey: [networkPath(network, "versions"), newest],
    queryFn: async () =>
      (await api<{ versions: Version[] }>(networkPath(network, "versions"))).versions.sort((a, b) => b.version - a.version),
    placeholderData: (previous) => previous,
  });

export const useCookbook = () => useApi<{ recipes: Recipe[]; networks: Recipe[] }>("/recipes", { staleTime: Infinity });

export const useLanguage = () =>
  useQuery({
    queryKey: ["/schema", "/functions"],
    async queryFn(): Promise<Language> {
      const [schema, { functions }] = await Promise.all([api<Schema>("/schema"), api<{ functions: FunctionEntry[] }>("/functions")]);
      return { schema, functions };
    },
    staleTime: Infinity,
  }).data;

/** What the server finds in a text. */
export interface Check {
  text: string;
  list: Problem[];
  effects: Effect[];
}

async function check(network: string, text: string, signal: AbortSignal): Promise<Check> {
  try {
    const query = { dryRun: true, warm: false };
    const saved = await api<Saved>(networkPath(network), { method: "PUT", query, body: text, headers: jsonBody, signal });
    return { text, list: saved.warnings, effects: saved.resetAll ? [] : saved.rules };
  } catch (error) {
    if (!(error instanceof ApiError) || ![400, 413, 422].includes(error.status)) throw error;
    return {
      text,
      list: (error.body.problems as Problem[] | undefined) ?? [{ severity: "error", line: 0, message: error.message }],
      effects: [],
    };
  }
}

const typingPause = 350;

/** Tries a draft once the typing pauses. The answer may be about an earlier text, and says which. */
export function useCheck(network: string | undefined, version: number, text: string, enabled: boolean) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), typingPause);
    return () => clearTimeout(timer);
  }, [text]);
  return useQuery({
    queryKey: ["check", network, version, settled],
    queryFn: ({ signal }) => check(network ?? "a new network", settled, signal),
    enabled,
    gcTime: 0,
    placeholderData: (previous) => previous,
  });
}
