import { GitMerge } from "lucide-react";
import { useMemo, useState } from "react";
import { Button, Dialog, Notice } from "../design";
import { useVersions, type Source } from "./api";
import { Diff } from "./Diff";
import { merge } from "./text/merge";

interface Props {
  network: string;
  deployed: Source;
  base: string;
  text: string;
  /** Gets the text to go on with, now as an edit of the deployed version. */
  onResolve: (text: string) => void;
}

/** Someone has deployed since the draft was begun. */
export function Conflict({ network, deployed, base, text, onResolve }: Props) {
  const [open, setOpen] = useState(false);
  const newest = useVersions(network, deployed.version).data?.find(({ version }) => version === deployed.version);
  const merged = useMemo(() => (open ? merge(base, text, deployed.text) : undefined), [open, base, text, deployed.text]);
  return (
    <>
      <div className="studio-conflict">
        <Notice tone="warn" icon={GitMerge}>
          <strong>
            {newest?.author ?? "Someone"} deployed version {deployed.version} while you were editing
          </strong>
          {newest?.comment ? `: “${newest.comment}”.` : "."} Your draft does not have that change yet.
        </Notice>
        <Button onClick={() => setOpen(true)}>Review</Button>
      </div>
      {open && (
        <Dialog
          title="Two edits of the same rules"
          width={860}
          onClose={() => setOpen(false)}
          actions={
            <>
              <Button onClick={() => onResolve(deployed.text)}>Discard my draft</Button>
              <Button onClick={() => onResolve(text)}>Keep only mine</Button>
              {merged !== undefined && (
                <Button variant="primary" icon={GitMerge} onClick={() => onResolve(merged)}>
                  Keep both
                </Button>
              )}
            </>
          }
        >
          <Notice tone={merged === undefined ? "warn" : "neutral"}>
            {merged === undefined
              ? "You both changed the same lines, so choose one side."
              : "You changed different lines, so both edits can be kept."}{" "}
            This changes only your draft.
          </Notice>
          <h3>Deployed meanwhile</h3>
          <Diff label="Their change" before={base} after={deployed.text} />
          <h3>Your draft</h3>
          <Diff label="Your change" before={base} after={text} />
        </Dialog>
      )}
    </>
  );
}
