import { useMutation } from "@tanstack/react-query";
import { ArrowBigUpDash, ArrowRight, CircleCheck, Hand, List, RotateCcw, ShieldX, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { ApiError, messageOf, queries } from "../api/client";
import { useCan, useUser } from "../api/session";
import { Button, Dialog, Field, LinkButton, TextArea, toast } from "../design";
import { useHotkey } from "../lib/hotkey";
import { ask, useDesk } from "./desk";
import { openNext, queuePath } from "./filters";
import type { Act, File } from "./types";

interface Step {
  act: Act;
  /** The version that was on screen when the analyst began. */
  version?: number;
  note?: string;
}

export const deeds: Record<Act, string> = {
  claim: "claimed the case",
  release: "released the case",
  escalate: "escalated the case",
  fraud: "closed the case as fraud",
  genuine: "closed the case as genuine",
  reopen: "reopened the case",
  note: "added a note",
};

export type Acts = ReturnType<typeof useActs>;

/** The screen shows an act only once the server has stored it. */
export function useActs({ id }: File) {
  const desk = useDesk();
  const queryKey = [desk.path("cases", id), undefined];
  const [draft, setDraft] = useState("");
  const mutation = useMutation({
    mutationFn: (step: Step) => ask<File>(desk.path("cases", id, "acts"), { json: step }),
    async onSuccess(file, { act, note }) {
      await queries.cancelQueries({ queryKey });
      queries.setQueryData(queryKey, file);
      if (act === "note") setDraft((typed) => (typed === note ? "" : typed));
      else toast(`You ${deeds[act]}.`);
    },
    onError(_, { act, note }) {
      // What was typed with a refused act is offered again as a note.
      if (act !== "note" && note) setDraft((typed) => `${typed}\n${note}`.trim());
      void queries.invalidateQueries({ queryKey });
    },
  });
  const { error } = mutation;
  const blocker = error instanceof ApiError && error.body.openCase;
  const refusal: ReactNode = error && (
    <>
      {error instanceof ApiError && error.status === 409 ? `Nothing was changed: ${error.message}.` : messageOf(error)}{" "}
      {typeof blocker === "number" && <Link href={desk.casePath(blocker)}>Open case {blocker}</Link>}
    </>
  );
  return { run: mutation.mutate, pending: mutation.isPending ? mutation.variables.act : undefined, refusal, draft, setDraft };
}

export function Actions({ file, acts }: { file: File; acts: Acts }) {
  const desk = useDesk();
  const [me, can] = [useUser()?.name, useCan("operate")];
  const [asking, setAsking] = useState<Step & { from?: string }>();
  const [open, mine] = [!file.closed, file.owner === me];
  const free = open && (mine || !file.owner);
  const possible = { claim: open && !mine, release: open && mine, escalate: free, fraud: free, genuine: free, reopen: !open };

  function begin(act: keyof typeof possible) {
    if (!can || !possible[act] || acts.pending) return;
    const step = { act, version: file.version };
    if (act === "release" || (act === "claim" && !file.owner)) acts.run(step);
    else setAsking({ ...step, from: file.owner });
  }
  useHotkey("c", () => begin("claim"));
  useHotkey("e", () => begin("escalate"));
  useHotkey("f", () => begin("fraud"));
  useHotkey("g", () => begin("genuine"));
  useHotkey("n", () => void openNext(desk, file.id));

  const button = (act: keyof typeof possible, label: string, icon: typeof Hand, key?: string) =>
    possible[act] && (
      <Button
        variant={act === "claim" && !file.owner ? "primary" : undefined}
        className={`desk-${act}`}
        icon={icon}
        needs="operate"
        busy={acts.pending === act}
        aria-keyshortcuts={key}
        // The second half of a double click would hit the button that has taken this one's place.
        onClick={(event) => event.detail < 2 && begin(act)}
      >
        {label}
        {key && can && <kbd aria-hidden>{key}</kbd>}
      </Button>
    );
  return (
    <div className="row desk-actions">
      {button("claim", file.owner ? "Take over" : "Claim", Hand, "c")}
      {button("release", "Release", Undo2)}
      {button("escalate", "Escalate", ArrowBigUpDash, "e")}
      {button("genuine", "Genuine", CircleCheck, "g")}
      {button("fraud", "Fraud", ShieldX, "f")}
      {button("reopen", "Reopen", RotateCcw)}
      <i className="desk-rule" />
      <LinkButton href={queuePath(desk)} icon={List} label="Back to the queue (q)" />
      <Button variant={open ? undefined : "primary"} icon={ArrowRight} aria-keyshortcuts="n" onClick={() => void openNext(desk, file.id)}>
        Next
        <kbd aria-hidden>n</kbd>
      </Button>
      {asking && <Confirm step={asking} file={file} acts={acts} onClose={() => setAsking(undefined)} />}
    </div>
  );
}

function Confirm({ step, file, acts, onClose }: { step: Step & { from?: string }; file: File; acts: Acts; onClose: () => void }) {
  const desk = useDesk();
  const [note, setNote] = useState("");
  const { act, version, from } = step;
  const told = desk.verdict && ` The rules hear of it in a ${desk.verdict} event.`;
  const words: Partial<Record<Act, [string, string]>> = {
    claim: ["Take over", `The case is with ${from}, who will no longer be able to close it.`],
    escalate: ["Escalate", "The case goes to the escalated queue, for someone else to claim."],
    fraud: ["Close as fraud", `This confirms ${desk.money(file.amount)} as fraud.${told}`],
    genuine: ["Close as genuine", `This clears the ${desk.noun} of these alerts.${told}`],
    reopen: ["Reopen", `The verdict is withdrawn, and the case becomes yours.${told}`],
  };
  const [title, effect] = words[act]!;
  const needed = act === "escalate" || act === "reopen";
  const ready = !needed || note.trim() !== "";
  const submit = () => ready && !acts.pending && acts.run({ act, version, note }, { onSettled: onClose });
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant={act === "fraud" ? "danger" : "primary"} disabled={!ready} busy={acts.pending === act} onClick={submit}>
        {title}
      </Button>
    </>
  );
  return (
    <Dialog title={`${title}?`} onClose={onClose} actions={actions}>
      <div className="soft">{effect}</div>
      <Field label={needed ? "Reason" : "Reason (optional)"} hint="Enter confirms. The reason goes into the history and the audit trail.">
        {(wiring) => (
          <TextArea
            {...wiring}
            rows={3}
            maxLength={2000}
            value={note}
            onChange={(event) => setNote(event.target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
              event.preventDefault();
              submit();
            }}
          />
        )}
      </Field>
    </Dialog>
  );
}
