import { useState } from "react";
import { useZone } from "../frame/preferences";
import { formatTime, parseLocalTime } from "../lib/time";
import { Input } from "./controls";

/** A time to the second, in the zone that the user chose. An emptied one gives NaN. */
export function TimeInput({ label, time, onChange }: { label: string; time?: number; onChange: (time: number) => void }) {
  const zone = useZone();
  // While a time is being typed it may be none, or one in the year 2.
  const [typed, setTyped] = useState<string>();
  return (
    <Input
      type="datetime-local"
      className="small number"
      step={1}
      max="9999-12-31T23:59:59"
      aria-label={label}
      title={`${label}, in ${zone}`}
      value={typed ?? (time === undefined ? "" : formatTime(time, zone).replace(" ", "T"))}
      onChange={({ target: { value } }) => {
        setTyped(value);
        if (value >= "1900") onChange(parseLocalTime(value, zone));
      }}
      onBlur={() => {
        if (typed === "") onChange(NaN);
        setTyped(undefined);
      }}
    />
  );
}
