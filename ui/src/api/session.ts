import { createStore, recall, remember, useStore } from "../lib/store";
import { api, ApiError, queries, rejection, token } from "./client";
import type { Holder, Role } from "./types";

export type Right = "post" | "read" | "operate" | "administer";

// The server decides. This only spares the user a button that cannot work.
const holders: Record<Right, Role[]> = {
  post: ["producer", "operator", "admin"],
  read: ["viewer", "operator", "admin"],
  operate: ["operator", "admin"],
  administer: ["admin"],
};

export type Session =
  { state: "opening" } | { state: "unreachable"; error: unknown } | { state: "out"; reason?: string } | { state: "in"; user: Holder };

export const session = createStore<Session>({ state: "opening" });

const meta = (name: string) => document.querySelector<HTMLMetaElement>(`meta[name="${name}"]`);

/** For a library that adds a style sheet, such as CodeMirror with `EditorView.cspNonce`. */
export const styleNonce = meta("style-nonce")?.nonce ?? "";

/** Signs in with the token that the browser has kept, or with none if the server needs none. */
export async function resume() {
  const needsToken = meta("needs-token")?.content;
  token.set(needsToken === "false" ? undefined : (recall("token", "sessionStorage") ?? recall("token")));
  if (needsToken === "true" && !token.get()) return session.set({ state: "out" });
  try {
    session.set({ state: "in", user: await api<Holder>("/whoami") });
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) signOut(token.get() && "Your token is no longer valid.");
    else session.set({ state: "unreachable", error });
  }
}

export async function signIn(text: string, stay: boolean) {
  const given = text.trim().replace(/^Bearer\s+/i, "");
  if (!/^[\x21-\x7e]+$/.test(given)) throw new Error("a token is one word of plain letters, digits and signs");
  const user = await api<Holder>("/whoami", { headers: { Authorization: `Bearer ${given}` } });
  if (!holders.read.includes(user.role))
    throw new Error(`a ${user.role}’s token can only send events; ask an admin for a viewer’s or an operator’s`);
  remember("token", given, stay ? "localStorage" : "sessionStorage");
  token.set(given);
  session.set({ state: "in", user });
}

export function signOut(reason?: string) {
  remember("token", undefined);
  remember("token", undefined, "sessionStorage");
  token.set(undefined);
  session.set({ state: "out", reason });
  queries.clear();
}

rejection.subscribe(() => {
  if (session.get().state === "in") signOut(token.get() ? "Your token is no longer valid." : "This server now needs a token.");
});

export function useUser() {
  const current = useStore(session);
  return current.state === "in" ? current.user : undefined;
}

/** Why the user lacks a right, or undefined if they have it. */
export function useRefusal(right: Right | undefined) {
  const role = useUser()?.role;
  if (!right || (role && holders[right].includes(role))) return undefined;
  return `This needs the role ${holders[right].filter((holder) => holder !== "producer").join(" or ")}. You are signed in as ${role}.`;
}

export const useCan = (right: Right) => useRefusal(right) === undefined;
