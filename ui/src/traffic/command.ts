import { useMutation } from "@tanstack/react-query";
import { api, ApiError } from "../api/client";
import { useNetwork } from "../api/networks";
import type { FlatEvent } from "../api/types";
import { toast } from "../design";
import { networkPath } from "../lib/location";

export interface Command {
  event: FlatEvent;
  /** The derived event that answers it. One that the operator has not seen stops the command. */
  answer: string;
  about?: Record<string, string>;
  seen?: number;
  done: string;
}

/** Sends a command, and fails unless the rules have answered that they took it. */
export function useCommand() {
  const { name } = useNetwork();
  return useMutation({
    async mutationFn({ event, answer, about = {}, seen }: Command) {
      const unchanged = seen === undefined ? undefined : { type: answer, where: about, since: seen };
      const answers = async (after: number) =>
        (await api<{ events: Record<string, string>[] }>(networkPath(name, "derived"), { query: { after, type: answer } })).events.filter(
          (found) => Object.entries(about).every(([attribute, value]) => found[attribute] === value),
        );
      let after: number;
      try {
        ({ after } = await api<{ after: number }>(networkPath(name, "commands"), { method: "POST", json: { event, unchanged } }));
      } catch (error) {
        if (!(error instanceof ApiError && error.code === "changed")) throw error;
        const other = (await answers(seen ?? 0)).at(-1);
        const what = other?.result === "expired" ? "the limits have expired" : `${other?.operator ?? "someone else"} has acted on this`;
        throw new Error(`nothing was done, since ${what} meanwhile. Look again, and repeat it if it still holds`, { cause: error });
      }
      const given = await answers(after);
      const refused = given.find(({ result }) => result === "refused");
      if (given.length === 0)
        throw new Error("the server has the command, but no rule has answered it. It may be waiting out the network’s lateness");
      if (refused) throw new Error(`the command was refused: ${refused.refusal}`);
    },
    onSuccess: (_, { done }) => toast(done),
  });
}
