import {
  Ban,
  Check,
  CircleAlert,
  CircleDot,
  Dot,
  Ellipsis,
  LogIn,
  LogOut,
  PencilLine,
  Play,
  Timer,
  X,
  Zap,
  type LucideIcon,
} from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Badge, Notice, Time, type Tone } from "../design";
import { withDots } from "../events/catalog";
import { EventSummary } from "../events/values";
import { useZone } from "../frame/preferences";
import { plural } from "../lib/numbers";
import { formatSpan, formatTime, zoneName } from "../lib/time";
import type { AlertExplanation, Evidence, ExplainedEvent, KeyExplanation, Note, Step } from "./types";
import "./explain.css";

export interface Moment {
  time: string | number;
  title: ReactNode;
  icon?: LucideIcon;
  /** "accent" marks what the others lead to. */
  tone?: Tone;
  body?: ReactNode;
  /** Says what is left out before this moment. */
  skipped?: string;
}

/** Moments on a line, oldest first, with the time between them. The date is shown when it changes. */
export function Timeline({ label, moments }: { label: string; moments: Moment[] }) {
  const zone = useZone();
  const times = moments.map(({ time }) => new Date(time).getTime());
  const days = times.map((time) => `${formatTime(time, zone, "day")} · ${zoneName(time, zone)}`);
  return (
    <ol className="timeline" aria-label={label}>
      {moments.map(({ icon: Icon = CircleDot, ...moment }, i) => {
        const gap = i > 0 ? times[i]! - times[i - 1]! : 0;
        return (
          <li key={i} className={moment.tone && `is-${moment.tone}`}>
            {moment.skipped && (
              <p className="timeline-aside">
                <Ellipsis aria-hidden /> {moment.skipped}
              </p>
            )}
            {days[i] !== days[i - 1] && <p className="timeline-day">{days[i]}</p>}
            <div className="timeline-time">
              <Time at={moment.time} precision="clock" bare />
              {gap > 0 && <span className="faint">+{formatSpan(gap)}</span>}
            </div>
            <div className="timeline-mark">
              <span>
                <Icon aria-hidden />
              </span>
            </div>
            <div className="timeline-body">
              <div className="row wrap">{moment.title}</div>
              {moment.body}
            </div>
          </li>
        );
      })}
    </ol>
  );
}

/** The server's words, in which expressions stand between backquotes. */
export function Prose({ text }: { text: string }) {
  const pieces = withDots(text)
    .replace(/^[a-z]+ /, (word) => word[0]!.toUpperCase() + word.slice(1))
    .split("`");
  return pieces.map((piece, i) =>
    i % 2 === 1 ? (
      <code key={i} className="expression">
        {piece}
      </code>
    ) : (
      <Fragment key={i}>{piece}</Fragment>
    ),
  );
}

const looks: Record<string, [LucideIcon, Tone?]> = {
  passed: [Check, "good"],
  failed: [X, "bad"],
  fired: [Zap, "accent"],
  opened: [LogIn],
  closed: [LogOut],
  suppressed: [Ban, "warn"],
  discarded: [Ban, "warn"],
  evicted: [Ban, "warn"],
  late: [CircleAlert, "warn"],
  limit: [CircleAlert, "warn"],
  error: [CircleAlert, "bad"],
};

function Notes({ notes = [] }: { notes?: Note[] }) {
  if (notes.length === 0) return null;
  return (
    <ul className="timeline-notes">
      {notes.map((note, i) => {
        const [Icon, tone] = looks[note.kind] ?? [Dot];
        return (
          <li key={i}>
            <Icon className={tone} role="img" aria-hidden={false} aria-label={note.kind} />
            <span>
              <Prose text={note.text} />
            </span>
          </li>
        );
      })}
    </ul>
  );
}

const flat = ({ attributes, type }: ExplainedEvent) => ({ ...attributes, Name: type });

/** Marks what has changed since the last of the earlier events that has the same type. */
function Attributes({ event, earlier }: { event: ExplainedEvent; earlier: { event?: ExplainedEvent }[] }) {
  const last = earlier.findLast((other) => other.event?.type === event.type)?.event;
  return <EventSummary event={flat(event)} since={last && flat(last)} wrap />;
}

const titleOf = (name: string, roles: string[] = []) => (
  <>
    <strong>{name}</strong>
    {roles
      .filter((role) => role !== name)
      .map((role) => (
        <Badge key={role}>{role}</Badge>
      ))}
  </>
);

function momentsOf({ time, event, derivation }: Evidence): Moment[] {
  const behind = derivation?.behind ?? [];
  const moments = behind.map((cause, i): Moment => ({
    time: cause.time,
    title: titleOf(cause.event.type, cause.roles),
    icon: cause.event.derivedBy ? Zap : undefined,
    body: (
      <>
        <Attributes event={cause.event} earlier={behind.slice(0, i)} />
        <Notes notes={cause.notes} />
        {cause.derivation && (
          <details>
            <summary>How {cause.derivation.agent} derived it</summary>
            <Timeline label={`Behind ${cause.event.type}`} moments={momentsOf(cause)} />
          </details>
        )}
      </>
    ),
  }));
  moments.push({
    time,
    icon: Zap,
    tone: "accent",
    title: titleOf(
      event.type,
      derivation?.key.map(({ name, value }) => `${name} ${withDots(value)}`),
    ),
    body: derivation && (
      <>
        <p>
          <Prose text={derivation.text} />
        </p>
        <Notes notes={derivation.notes} />
      </>
    ),
  });
  if (derivation?.leftOut) moments[behind.length >> 1]!.skipped = `${plural(derivation.leftOut, "event")} left out`;
  if (derivation?.unknown) moments[0]!.skipped = `${plural(derivation.unknown, "event")} from before the history that is kept`;
  return moments;
}

const ProseZone = () => useZone() !== "UTC" && <p className="faint small">Times within sentences are in UTC.</p>;

const Gaps = ({ gaps }: { gaps: string[] }) =>
  gaps.map((gap) => (
    <Notice key={gap} tone="warn">
      <Prose text={gap} />
    </Notice>
  ));

/** The answer of POST /explain/alert. */
export function AlertTimeline({ explanation }: { explanation: AlertExplanation }) {
  const { derivation } = explanation.alert;
  return (
    <div className="stack">
      {derivation && derivation.behind.length > 2 && (
        <Notice tone="accent" icon={Zap}>
          <strong>{derivation.agent}</strong>
          {(derivation.notes.length > 0 ? derivation.notes : [derivation]).map(({ text }, i) => (
            <p key={i}>
              <Prose text={text} />
            </p>
          ))}
        </Notice>
      )}
      <Gaps gaps={explanation.gaps} />
      <Timeline label="The events behind it" moments={momentsOf(explanation.alert)} />
      <ProseZone />
    </div>
  );
}

const causes = {
  event: ["Event", undefined],
  timer: ["Timer", Timer],
  startup: ["Startup", Play],
  change: ["The rules changed", PencilLine],
} as const;

function momentOf(step: Step, i: number, steps: Step[]): Moment {
  const fired = step.notes.some(({ kind }) => kind === "fired");
  const [name, icon] = causes[step.cause];
  return {
    time: step.time,
    title: titleOf(step.event?.type ?? name, step.roles),
    icon: fired ? Zap : icon,
    tone: fired ? "accent" : undefined,
    body: (
      <>
        {step.event && <Attributes event={step.event} earlier={steps.slice(0, i)} />}
        <Notes notes={step.notes} />
        {step.notesLeftOut ? <p className="faint small">and {plural(step.notesLeftOut, "more note")}</p> : null}
      </>
    ),
  };
}

/** The answer of POST /explain/key. */
export function KeyTimeline({ explanation }: { explanation: KeyExplanation }) {
  const moments = explanation.steps.map(momentOf);
  if (moments[0] && explanation.leftOut > 0) moments[0].skipped = `${plural(explanation.leftOut, "earlier step")} left out`;
  return (
    <div className="stack">
      <Notice tone={explanation.fired > 0 ? "accent" : "neutral"}>
        <Prose text={explanation.verdict} />
      </Notice>
      <Gaps gaps={explanation.gaps} />
      {moments.length > 0 && <Timeline label={`What ${explanation.agent} did`} moments={moments} />}
      <ProseZone />
      {explanation.open.length > 0 && (
        <div className="stack tight">
          <h3>Still open</h3>
          <ul className="timeline-notes">
            {explanation.open.map((window, i) => (
              <li key={i}>
                <Timer aria-hidden />
                <span>
                  <Prose text={window.text} />
                </span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </div>
  );
}
