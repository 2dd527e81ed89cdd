import { useId, useState, type ReactNode } from "react";
import { messageOf } from "../api/client";
import { Button, Dialog, Field, Input, Notice, toast } from "../design";
import { useTurn, type Settings } from "./useService";

interface Props {
  title: string;
  verb: string;
  set: Settings;
  /** Said when the server has confirmed it. */
  done: string;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before dials are turned by hand, and stays open with the reason if the server refuses. */
export function Turn({ title, verb, set, done, onClose, children }: Props) {
  const form = useId();
  const turn = useTurn();
  const [comment, setComment] = useState("");
  function onSuccess() {
    toast(done);
    onClose();
  }
  return (
    <Dialog
      title={title}
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" form={form} variant="primary" needs="operate" busy={turn.isPending}>
            {verb}
          </Button>
        </>
      }
    >
      <form
        id={form}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          turn.mutate({ set, comment: comment.trim() || undefined }, { onSuccess });
        }}
      >
        {children}
        <Field label="Comment" hint="Optional. It goes into the timeline and the audit trail.">
          {(wiring) => <Input {...wiring} maxLength={500} value={comment} onChange={(event) => setComment(event.target.value)} />}
        </Field>
        {turn.error && <Notice tone="bad">{messageOf(turn.error)}</Notice>}
      </form>
    </Dialog>
  );
}
