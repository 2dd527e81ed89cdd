import { useState, type ReactNode } from "react";
import { messageOf } from "../api/client";
import { useNetwork } from "../api/networks";
import { Button, Dialog, Field, Input, Notice, Segmented, Select } from "../design";
import { useCommand } from "./command";
import { useDay } from "./day";
import { allGreen, greenSeconds, rateOf } from "./events";
import { describeRate, LimitsText } from "./parts";
import type { Ramp } from "./road";

const modes = [
  { value: "limit", label: "Limit" },
  { value: "fix", label: "Fix" },
  { value: "release", label: "Release" },
] as const;

const units = [
  { value: "rate", label: "Vehicles an hour" },
  { value: "green", label: "Seconds of green" },
] as const;

const lifted = -1;

/** Sets one ramp's limits, or without a ramp returns them all to automatic. */
export function Override({ ramp, onClose }: { ramp?: Ramp; onClose: () => void }) {
  const day = useDay();
  const { time } = useNetwork();
  const command = useCommand();
  const limits = ramp && day.limits(ramp);
  const [seen, setSeen] = useState(day.cursor);
  const [mode, setMode] = useState<(typeof modes)[number]["value"]>(!ramp ? "release" : limits?.controlType === "full" ? "fix" : "limit");
  const [unit, setUnit] = useState<"rate" | "green">("rate");
  const [typed, setTyped] = useState({ lower: String(limits?.lowerLimit ?? ""), upper: String(limits?.upperLimit ?? "") });
  const [note, setNote] = useState("");
  const [lasts, setLasts] = useState(0);
  const [tried, setTried] = useState(false);

  const rate = (text: string) => (text.trim() === "" ? undefined : unit === "rate" ? Number(text) : rateOf(Number(text)));
  const upper = rate(typed.upper);
  const lower = mode === "fix" ? upper : rate(typed.lower);
  const range = (value?: number) =>
    value !== undefined && !(value >= 0 && value <= allGreen) ? `Give a number from 0 to ${unit === "rate" ? "1,800" : 60}.` : undefined;
  const errors = {
    lower:
      mode === "limit" ? (range(lower) ?? ((lower ?? 0) > (upper ?? allGreen) ? "This is above the upper limit." : undefined)) : undefined,
    upper: mode === "release" ? undefined : (range(upper) ?? ((lower ?? upper) === undefined ? "Give a rate." : undefined)),
    note: note.trim() ? undefined : "Say why, for the audit trail.",
  };

  function changeUnit(next: typeof unit) {
    const convert = (text: string) => {
      const value = rate(text);
      return value === undefined || Number.isNaN(value) ? text : String(+(next === "rate" ? value : greenSeconds(value)).toFixed(2));
    };
    setTyped({ lower: convert(typed.lower), upper: convert(typed.upper) });
    setUnit(next);
  }

  function send() {
    setTried(true);
    if (Object.values(errors).some(Boolean)) return;
    const now = Math.max(day.end, time ? Date.parse(time) : 0);
    const bounds =
      mode === "release"
        ? { lowerLimit: lifted, upperLimit: lifted }
        : { lowerLimit: lower ?? lifted, upperLimit: upper ?? lifted, ...(lasts > 0 && { ExpirationTime: now + lasts * 60_000 }) };
    command.mutate(
      {
        event: { Name: "setMeteringRateLimits", road: day.road.name, location: ramp?.location ?? "*", ...bounds, note: note.trim() },
        answer: "MeteringLimits",
        about: { road: day.road.name, ...(ramp && { location: ramp.location }) },
        seen,
        done: mode === "release" ? `${ramp?.id ?? "Every ramp"} is automatic` : `${ramp?.id} has its new limits`,
      },
      { onSuccess: onClose, onError: () => setSeen(day.cursor) },
    );
  }

  const bound = (which: "lower" | "upper", label: string, value?: number): ReactNode => (
    <Field
      label={label}
      hint={value === undefined || range(value) ? "Empty is no limit." : describeRate(value)}
      error={tried ? errors[which] : undefined}
    >
      {(wiring) => (
        <Input
          {...wiring}
          inputMode="decimal"
          value={typed[which]}
          onChange={(event) => setTyped({ ...typed, [which]: event.target.value })}
        />
      )}
    </Field>
  );
  return (
    <Dialog
      title={ramp ? `Override ${ramp.id}` : "Return every ramp to automatic"}
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button variant="primary" needs="operate" busy={command.isPending} onClick={send}>
            {mode === "release" ? "Return to automatic" : "Apply"}
          </Button>
        </>
      }
    >
      {limits && (
        <p className="soft">
          Now: <LimitsText limits={limits} />
        </p>
      )}
      {ramp && (
        <div className="row">
          <Segmented label="What to do" value={mode} options={modes} onChange={setMode} />
          {mode !== "release" && <Segmented label="Unit" value={unit} options={units} onChange={changeUnit} />}
        </div>
      )}
      {mode !== "release" && (
        <div className="override-fields">
          {mode === "limit" && bound("lower", "At least", lower)}
          {bound("upper", mode === "fix" ? "Rate" : "At most", upper)}
          <Field label="Ends">
            {(wiring) => (
              <Select {...wiring} value={lasts} onChange={(event) => setLasts(Number(event.target.value))}>
                <option value={0}>When released</option>
                {[15, 30, 60, 120, 240].map((count) => (
                  <option key={count} value={count}>
                    In {count} minutes
                  </option>
                ))}
              </Select>
            )}
          </Field>
        </div>
      )}
      <Field label="Reason" error={tried ? errors.note : undefined}>
        {(wiring) => <Input {...wiring} maxLength={500} value={note} onChange={(event) => setNote(event.target.value)} />}
      </Field>
      {command.error && <Notice tone="bad">{messageOf(command.error)}</Notice>}
    </Dialog>
  );
}
