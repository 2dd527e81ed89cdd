import { CircleAlert, CircleCheck, Info, TriangleAlert, X, type LucideIcon } from "lucide-react";
import { useEffect, useId, useRef, type CSSProperties, type ReactNode } from "react";
import { classes } from "../lib/classes";
import { createStore, useStore } from "../lib/store";
import { Button, type Tone } from "./controls";

interface PageProps {
  /** Also goes into the browser's history, so it holds nothing sensitive. */
  title: string;
  badges?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  /** The page is as high as the window, and its parts scroll. */
  fill?: boolean;
  children: ReactNode;
}

export function Page({ title, badges, about, actions, fill, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Portent`;
  }, [title]);
  return (
    <div className={classes("page", fill && "fill")}>
      <div className="page-head">
        <div className="row grow">
          <h1 className="clip">{title}</h1>
          {badges}
        </div>
        {actions && <div className="row">{actions}</div>}
        {about && <p>{about}</p>}
      </div>
      {children}
    </div>
  );
}

interface CardProps {
  title?: ReactNode;
  note?: ReactNode;
  actions?: ReactNode;
  footer?: ReactNode;
  /** The content reaches the edges, as a table does. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ title, note, actions, footer, flush, className, children }: CardProps) {
  const id = useId();
  return (
    <section className={classes("card", className)} aria-labelledby={title ? id : undefined}>
      {title && (
        <div className="card-head">
          <h2 id={id} className="clip">
            {title}
          </h2>
          {note && <span className="faint small clip">{note}</span>}
          {actions && <div className="row push">{actions}</div>}
        </div>
      )}
      {flush ? children : <div className="card-body">{children}</div>}
      {footer && <div className="card-foot">{footer}</div>}
    </section>
  );
}

/** A row of Stat. */
export const Stats = ({ children }: { children: ReactNode }) => (
  <Card flush>
    <dl className="stats">{children}</dl>
  </Card>
);

export function Stat(props: { label: string; value: ReactNode; unit?: string; note?: ReactNode; tone?: Tone; chart?: ReactNode }) {
  return (
    <div className="stat">
      <dt className="clip">{props.label}</dt>
      <dd className="stat-value">
        <span className={classes("number", props.tone)}>
          {props.value ?? <Missing />}
          {props.value != null && props.unit && <small>{props.unit}</small>}
        </span>
        {props.chart}
      </dd>
      {props.note && <dd className="faint small number clip">{props.note}</dd>}
    </div>
  );
}

/** Stands for a value that is not there, which is not the same as zero. */
export const Missing = ({ why = "No value" }: { why?: string }) => (
  <span className="faint" role="img" aria-label={why} title={why}>
    —
  </span>
);

/** A list of Fact. */
export const Facts = ({ children }: { children: ReactNode }) => <dl className="facts">{children}</dl>;

export const Fact = ({ label, title, children }: { label: string; title?: string; children: ReactNode }) => (
  <div>
    <dt title={title}>{label}</dt>
    <dd>{children ?? <Missing />}</dd>
  </div>
);

export const Code = ({ children }: { children: ReactNode }) => <pre className="code">{children}</pre>;

const toneIcons = { neutral: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone = "neutral", icon, children }: { tone?: Tone; icon?: LucideIcon; children: ReactNode }) {
  const Icon = icon ?? toneIcons[tone];
  return (
    <div className={classes("notice", tone)} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div className="grow">{children}</div>
    </div>
  );
}

/** Open for as long as it is rendered. */
export function Dialog(props: { title: string; width?: number; onClose: () => void; actions?: ReactNode; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      className="dialog"
      style={{ "--width": `${props.width ?? 480}px` } as CSSProperties}
      aria-labelledby={id}
      onClose={props.onClose}
    >
      <div className="card-head">
        <h2 id={id} className="grow">
          {props.title}
        </h2>
        <Button variant="quiet" icon={X} label="Close" onClick={props.onClose} />
      </div>
      <div className="card-body stack">{props.children}</div>
      {props.actions && <div className="card-foot">{props.actions}</div>}
    </dialog>
  );
}

const toasts = createStore<{ id: number; text: string; tone: Tone }[]>([]);
let lastToast = 0;

/** Confirms an action for a few seconds. An error that needs an answer belongs in a Notice. */
export function toast(text: string, tone: Tone = "good") {
  const id = ++lastToast;
  toasts.set([...toasts.get().slice(-2), { id, text, tone }]);
  setTimeout(() => toasts.set(toasts.get().filter((shown) => shown.id !== id)), 5000);
}

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useStore(toasts).map(({ id, text, tone }) => (
        <Notice key={id} tone={tone}>
          {text}
        </Notice>
      ))}
    </div>
  );
}
