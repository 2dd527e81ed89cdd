import { ChevronDown, LoaderCircle, Lock, Search, type LucideIcon } from "lucide-react";
import { useId, useRef, type ComponentProps, type ReactNode } from "react";
import { Link } from "wouter";
import { useRefusal, type Right } from "../api/session";
import { classes } from "../lib/classes";
import { useHotkey } from "../lib/hotkey";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

interface Look {
  variant?: "primary" | "quiet" | "danger";
  icon?: LucideIcon;
}

interface ButtonProps extends Look, ComponentProps<"button"> {
  /** Names a button that shows only its icon. */
  label?: string;
  /** Without this right the button is locked, and says why. */
  needs?: Right;
  busy?: boolean;
}

/** A button that cannot be used still takes the focus, so that its reason can be read. */
export function Button({ variant, icon, label, needs, busy, disabled, className, children, onClick, title, ...rest }: ButtonProps) {
  const refusal = useRefusal(needs);
  const Icon = refusal ? Lock : busy ? LoaderCircle : icon;
  const inert = Boolean(refusal) || busy || disabled;
  return (
    <button
      type="button"
      className={classes("button", variant, !children && "icon-only", className)}
      aria-label={label}
      aria-disabled={inert || undefined}
      title={refusal ?? title ?? label}
      onClick={inert ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon className={busy ? "spin" : undefined} aria-hidden />}
      {children}
    </button>
  );
}

export function LinkButton({ href, variant, icon: Icon, label, children }: Look & { href: string; label?: string; children?: ReactNode }) {
  return (
    <Link href={href} className={classes("button", variant, !children && "icon-only")} aria-label={label} title={label}>
      {Icon && <Icon aria-hidden />}
      {children}
    </Link>
  );
}

export function Badge({ tone, icon: Icon, title, children }: { tone?: Tone; icon?: LucideIcon; title?: string; children: ReactNode }) {
  return (
    <span className={classes("badge", tone)} title={title}>
      {Icon && <Icon aria-hidden />}
      {children}
    </span>
  );
}

export const Swatch = ({ color }: { color: string }) => <i className="swatch" style={{ background: color }} />;

export const Input = ({ className, ...rest }: ComponentProps<"input">) => <input className={classes("input", className)} {...rest} />;

export const TextArea = ({ className, ...rest }: ComponentProps<"textarea">) => (
  <textarea className={classes("input", className)} {...rest} />
);

export function Select({ className, ...rest }: ComponentProps<"select">) {
  return (
    <span className={classes("adorned select", className)}>
      <select className="input" {...rest} />
      <ChevronDown aria-hidden />
    </span>
  );
}

/** The key / puts the focus here. */
export function SearchBox(props: { label: string; value: string; onChange: (text: string) => void; className?: string }) {
  const input = useRef<HTMLInputElement>(null);
  useHotkey("/", () => input.current?.focus());
  return (
    <span className={classes("adorned search", props.className)}>
      <Search aria-hidden />
      <Input
        ref={input}
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        autoComplete="off"
        spellCheck={false}
        value={props.value}
        onChange={(event) => props.onChange(event.target.value)}
      />
      <kbd aria-hidden>/</kbd>
    </span>
  );
}

export interface Wiring {
  id: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
}

/** Labels a control: `<Field label="Note">{(wiring) => <Input {...wiring} />}</Field>`. */
export function Field({
  label,
  hint,
  error,
  children,
}: {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  children: (wiring: Wiring) => ReactNode;
}) {
  const id = useId();
  const note = error ?? hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": note ? `${id}-note` : undefined, "aria-invalid": error ? true : undefined })}
      {note && (
        <p id={`${id}-note`} className={error ? "bad" : "faint"} role={error ? "alert" : undefined}>
          {note}
        </p>
      )}
    </div>
  );
}

interface SegmentedProps<T> {
  label: string;
  value: T;
  /** An option with an icon shows only that. */
  options: readonly { value: T; label: string; icon?: LucideIcon }[];
  onChange: (value: T) => void;
}

export function Segmented<T extends string>({ label, value, options, onChange }: SegmentedProps<T>) {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {options.map(({ icon: Icon, ...option }) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          title={Icon && option.label}
          onClick={() => onChange(option.value)}
        >
          {Icon ? <Icon role="img" aria-hidden={false} aria-label={option.label} /> : option.label}
        </button>
      ))}
    </div>
  );
}

/** Each tab is a link, and so has a URL. */
export function Tabs({ label, tabs }: { label: string; tabs: { href: string; label: ReactNode; current: boolean }[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <Link key={tab.href} href={tab.href} aria-current={tab.current ? "page" : undefined}>
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}
