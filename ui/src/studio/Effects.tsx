import { CircleCheck, History, Trash2, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { messageOf } from "../api/client";
import { Badge, Notice, Time, type Tone } from "../design";
import { plural } from "../lib/numbers";
import type { Effect, Saved } from "./api";

export const changes: Record<string, { label: string; tone: Tone }> = {
  added: { label: "New", tone: "good" },
  changed: { label: "Changed", tone: "accent" },
  reset: { label: "Changed", tone: "accent" },
  removed: { label: "Removed", tone: "bad" },
};

function Outcome({ effect: { fate, windows, caughtUp }, done }: { effect: Effect; done: boolean }) {
  const open = plural(windows, "open window");
  if (fate === "kept") return <Line icon={CircleCheck} tone="good" title="Kept" note={windows > 0 && `with its ${open}`} />;
  if (fate === "removed") return <Line icon={Trash2} title={done ? "Stopped" : "Stops"} note={windows > 0 && `and drops its ${open}`} />;
  if (!caughtUp)
    return (
      <Line
        icon={TriangleAlert}
        tone="warn"
        title={done ? "Started empty" : "Starts empty"}
        note={windows > 0 && `and drops its ${open}`}
      />
    );
  if (!caughtUp.from && caughtUp.covers)
    return <Line icon={CircleCheck} tone="good" title="Ready at once" note="with nothing to catch up on" />;
  return (
    <>
      <Line
        icon={caughtUp.covers ? History : TriangleAlert}
        tone={caughtUp.covers ? "good" : "warn"}
        title={!caughtUp.from ? "Not caught up" : done ? "Caught up" : "Will be caught up"}
        note={
          caughtUp.from && (
            <>
              from <Time at={caughtUp.from} />
            </>
          )
        }
      />
      <p className="studio-under faint small">
        {caughtUp.covers ? "That covers its windows." : `That does not cover its windows. ${caughtUp.why ? messageOf(caughtUp.why) : ""}`}
      </p>
    </>
  );
}

const Line = ({ icon: Icon, tone, title, note }: { icon: LucideIcon; tone?: Tone; title: string; note: ReactNode }) => (
  <div className="row">
    <Icon className={tone} aria-hidden />
    <span>
      {title} <span className="soft">{note}</span>
    </span>
  </div>
);

const keptShown = 4;

/** What a save does to each rule, or has done. */
export function Effects({ saved, done }: { saved: Saved; done: boolean }) {
  const kept = saved.rules.filter(({ fate }) => fate === "kept");
  const isFolded = kept.length > keptShown;
  const openWindows = kept.reduce((sum, { windows }) => sum + windows, 0);
  return (
    <>
      {saved.resetAll && <Notice tone="warn">Every rule starts empty. {messageOf(saved.resetAll)}</Notice>}
      {saved.released ? <Notice>The old rules first handle {plural(saved.released, "event")} held for lateness.</Notice> : null}
      {saved.rules.length > 0 && (
        <table className="table studio-boxed" aria-label="What happens to each rule">
          <tbody>
            {[...saved.rules.filter(({ fate }) => fate !== "kept"), ...(isFolded ? [] : kept)].map((effect) => (
              <tr key={effect.rule}>
                <td>
                  <div className="row">
                    <strong className="clip">{effect.rule}</strong>
                    {changes[effect.fate] && !(saved.resetAll && effect.fate === "reset") && (
                      <Badge tone={changes[effect.fate]!.tone}>{changes[effect.fate]!.label}</Badge>
                    )}
                  </div>
                </td>
                <td>
                  <Outcome effect={effect} done={done} />
                </td>
              </tr>
            ))}
            {isFolded && (
              <tr>
                <td className="soft">{plural(kept.length, "unchanged rule")}</td>
                <td>
                  <Line icon={CircleCheck} tone="good" title="Kept" note={`with ${plural(openWindows, "open window")}`} />
                </td>
              </tr>
            )}
          </tbody>
        </table>
      )}
    </>
  );
}
