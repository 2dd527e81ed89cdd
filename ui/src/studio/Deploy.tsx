import { useMutation, useQuery } from "@tanstack/react-query";
import { BellRing, Rocket, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, ApiError, messageOf, queries, type Call } from "../api/client";
import { useNetworks } from "../api/networks";
import { Button, Dialog, Field, Input, LinkButton, Loading, Notice, Time, toast } from "../design";
import { networkPath } from "../lib/location";
import { plural } from "../lib/numbers";
import { jsonBody, type Effect, type Saved } from "./api";
import { Effects } from "./Effects";

interface CatchUp {
  version: number;
  state: "running" | "saved" | "failed";
  progress: number;
  time?: string;
  rules?: Effect[];
  failure?: string;
}

/** Follows a save that the server has accepted, until it has made its version. */
async function caughtUp(network: string, pending: Saved, onProgress: (catchUp: CatchUp) => void): Promise<Saved> {
  for (;;) {
    const { catchUp } = await api<{ catchUp?: CatchUp }>(networkPath(network, "status"));
    if (catchUp?.version !== pending.version)
      throw new Error("the server no longer knows of this deploy; see under Versions whether it was saved");
    if (catchUp.state === "failed") throw new Error(`nothing was deployed: ${catchUp.failure}`);
    if (catchUp.state === "saved") return { ...pending, rules: catchUp.rules ?? [] };
    onProgress(catchUp);
    await new Promise((resolve) => setTimeout(resolve, 250));
  }
}

function explain(error: unknown) {
  if (!(error instanceof ApiError) || error.status !== 412) return messageOf(error);
  return `Someone else has just deployed version ${String(error.body.version)}, so nothing was changed. Close this to see what they did.`;
}

interface Props {
  network: string;
  /** The version that the user has seen. Any other makes the save fail. */
  over: number;
  /** A draft, or the number of the version to go back to. */
  rules: string | number;
  /** The change, as a diff. */
  children: ReactNode;
  onSaved: (rules: string | number) => void;
  onClose: () => void;
}

export function Deploy({ network, children, onSaved, onClose, ...given }: Props) {
  const [{ over, rules, diff }] = useState({ ...given, diff: children });
  const [comment, setComment] = useState("");
  const [warm, setWarm] = useState(true);
  const [progress, setProgress] = useState<CatchUp>();
  const isRollback = typeof rules === "number";

  function send(query: Call["query"]) {
    const headers = { "If-Match": `"${over}"` };
    return isRollback
      ? api<Saved>(networkPath(network, "versions", rules, "rollback"), { method: "POST", query, headers })
      : api<Saved>(networkPath(network), { method: "PUT", query, body: rules, headers: { ...headers, ...jsonBody } });
  }
  const preview = useQuery({
    queryKey: ["preview", network, over, rules, warm],
    queryFn: () => send({ dryRun: true, warm }),
    gcTime: 0,
    placeholderData: (previous) => previous,
  });
  // These callbacks run also if the dialog has been closed meanwhile.
  const save = useMutation({
    async mutationFn() {
      const saved = await send({ comment: comment.trim(), warm, wait: false });
      return saved.pending ? caughtUp(network, saved, setProgress) : saved;
    },
    async onSettled(saved) {
      await queries.invalidateQueries({ queryKey: ["/networks"] });
      if (saved) onSaved(rules);
    },
  });
  function submit() {
    if (preview.data && !save.isPending) save.mutate();
  }
  function close() {
    if (save.isPending) toast("The deploy goes on. Its version will appear under Versions.", "accent");
    onClose();
  }

  if (save.data) {
    const actions = (
      <>
        <Button onClick={onClose}>Done</Button>
        <LinkButton variant="primary" icon={BellRing} href={networkPath(network, "alerts")}>
          Watch the alerts
        </LinkButton>
      </>
    );
    return (
      <Dialog key="done" title={`Version ${save.data.version} is deployed`} width={760} onClose={onClose} actions={actions}>
        <Notice tone="good">It applies from now on. Past alerts stay as they were.</Notice>
        <Effects saved={save.data} done />
      </Dialog>
    );
  }
  const failure = save.error ?? preview.error;
  return (
    <Dialog
      title={isRollback ? `Roll back to version ${rules}` : `Deploy to ${network}`}
      width={760}
      onClose={close}
      actions={
        <>
          <label className="row grow soft">
            <input type="checkbox" checked={warm} disabled={save.isPending} onChange={({ target }) => setWarm(target.checked)} />
            Catch new and changed rules up from history
          </label>
          <Button onClick={close}>{save.isPending ? "Close" : "Cancel"}</Button>
          <Button
            variant="primary"
            icon={isRollback ? Undo2 : Rocket}
            needs="operate"
            busy={save.isPending}
            disabled={!preview.data}
            onClick={submit}
          >
            {isRollback ? "Roll back" : "Deploy"} as version {over + 1}
          </Button>
        </>
      }
    >
      {failure && <Notice tone="bad">{explain(failure)}</Notice>}
      {save.isPending ? (
        <div className="stack tight" role="status">
          <span>
            The running rules go on while the new ones catch up
            {progress?.time && (
              <>
                , now at <Time at={progress.time} />
              </>
            )}
            .
          </span>
          <progress className="studio-progress" aria-label="Catching up" value={progress?.progress} />
        </div>
      ) : (
        <Field label="Comment" hint="It goes into the list of versions and the audit trail.">
          {(wiring) => (
            <Input
              {...wiring}
              value={comment}
              maxLength={250}
              placeholder="What changes, and why"
              onChange={({ target }) => setComment(target.value)}
              onKeyDown={({ key, nativeEvent }) => key === "Enter" && !nativeEvent.isComposing && submit()}
            />
          )}
        </Field>
      )}
      {preview.data ? <Effects saved={preview.data} done={false} /> : !failure && <Loading />}
      {preview.data && preview.data.warnings.length > 0 && (
        <Notice tone="warn">
          These rules have {plural(preview.data.warnings.length, "warning")}, {preview.data.warnings.length > 1 ? "such as" : "which is"}:{" "}
          {preview.data.warnings[0]!.message}
        </Notice>
      )}
      <div className="studio-limited" tabIndex={0} role="region" aria-label="The change">
        {diff}
      </div>
    </Dialog>
  );
}

/** Deploys a draft under a name that no network has. */
export function Create({
  text,
  suggestion,
  onSaved,
  onClose,
}: {
  text: string;
  suggestion: string;
  onSaved: (name: string) => void;
  onClose: () => void;
}) {
  const [typed, setTyped] = useState(suggestion);
  const name = typed.trim();
  const networks = useNetworks().data;
  const save = useMutation({
    mutationFn: () => api<Saved>(networkPath(name), { method: "PUT", body: text, headers: { "If-None-Match": "*", ...jsonBody } }),
    async onSettled(saved) {
      await queries.invalidateQueries({ queryKey: ["/networks"] });
      if (saved) onSaved(name);
    },
  });
  const isTaken = !save.isPending && networks?.some((network) => network.name === name);
  const fault = isTaken
    ? "A network has this name already. Choose another."
    : /\/|^\.\.?$/.test(name)
      ? "A name has no slash, and is more than dots."
      : undefined;
  function submit() {
    if (name && !fault && !save.isPending) save.mutate();
  }
  return (
    <Dialog
      title="Deploy a new network"
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button variant="primary" icon={Rocket} busy={save.isPending} disabled={!name || Boolean(fault)} onClick={submit}>
            Deploy the network
          </Button>
        </>
      }
    >
      <Field
        label="Name"
        hint="Producers send their events to this name. The rules start at once."
        error={fault ?? (save.error ? messageOf(save.error) : undefined)}
      >
        {(wiring) => (
          <Input
            {...wiring}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            onKeyDown={({ key, nativeEvent }) => key === "Enter" && !nativeEvent.isComposing && submit()}
          />
        )}
      </Field>
    </Dialog>
  );
}
