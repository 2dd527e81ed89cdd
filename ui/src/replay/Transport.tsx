import { History, Pause, Play, Radio, SkipBack, StepForward } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { messageOf } from "../api/client";
import { Badge, Button, Notice, Select, TimeInput } from "../design";
import { useZone } from "../frame/preferences";
import { useHotkey } from "../lib/hotkey";
import { formatSpan, formatTime, zoneName } from "../lib/time";
import { slices, speeds, type Replay } from "./useReplay";
import "./replay.css";

interface Props {
  replay: Replay;
  /** The slider's ends and step. Its right end is live. */
  start: number;
  end: number;
  step: number;
  /** Where a pause puts the position. */
  now: number;
  /** The attributes that can be a key, if the user may choose a granularity. */
  keys?: string[];
}

export const ReplayBadge = () => (
  <Badge tone="warn" icon={History}>
    Replay
  </Badge>
);

/** Pause, scrub, speed, granularity and the way back to live. */
export function Transport({ replay, start, end, step, now, keys }: Props) {
  const { position, playing, speed, every, by, trouble } = replay;
  const zone = useZone();
  // The slider reaches back to the earliest position so far, and so keeps its scale under the hand.
  const [earliest, setEarliest] = useState(Infinity);
  if (position ? position.at < earliest : earliest !== Infinity) setEarliest(position?.at ?? Infinity);
  const steps = Math.ceil((end - Math.min(start, earliest + step)) / step);

  const changeSpeed = (places: number) => replay.setSpeed(speeds[speeds.indexOf(speed) + places] ?? speed);
  const acts = {
    p: () => (position ? replay.setPlaying(!playing) : replay.moveTo(now)),
    l: replay.goLive,
    n: () => void (position?.next !== undefined && replay.moveTo(position.next + 1)),
    "<": () => changeSpeed(-1),
    ">": () => changeSpeed(1),
  };
  useHotkey("p", acts.p);
  useHotkey("l", acts.l);
  useHotkey("n", acts.n);
  useHotkey("<", acts["<"]);
  useHotkey(">", acts[">"]);
  // Hotkeys leave inputs alone, but nobody types in a slider.
  function onSliderKey({ key, ctrlKey, metaKey, altKey }: KeyboardEvent) {
    if (Object.hasOwn(acts, key) && !ctrlKey && !metaKey && !altKey) acts[key as keyof typeof acts]();
  }

  const isStill = position && !playing;
  return (
    <>
      <div className="transport row" role="group" aria-label="Pause and replay" data-replay={Boolean(position)}>
        <Button className="transport-toggle" icon={isStill ? Play : Pause} aria-keyshortcuts="p" onClick={acts.p}>
          {isStill ? "Play" : "Pause"}
        </Button>
        <Button
          icon={SkipBack}
          label="Back to the first stored event"
          disabled={position?.first === undefined}
          onClick={() => replay.moveTo(position!.first!)}
        />
        <Button
          icon={StepForward}
          label="On past the next event"
          aria-keyshortcuts="n"
          disabled={position?.next === undefined}
          onClick={acts.n}
        />
        <input
          type="range"
          aria-label="Time on show"
          aria-valuetext={position ? `${formatTime(position.at, zone)} ${zoneName(position.at, zone)}` : "Live"}
          min={-Math.max(1, steps)}
          max={0}
          value={position ? Math.min(0, Math.round((position.at - end) / step)) : 0}
          onChange={({ target: { valueAsNumber: back } }) => (back === 0 ? replay.goLive() : replay.moveTo(end + back * step))}
          onKeyDown={onSliderKey}
        />
        <TimeInput label="Position" time={position?.at ?? now} onChange={(time) => Number.isNaN(time) || replay.moveTo(time)} />
        <span className="faint small">{zoneName(position?.at ?? now, zone)}</span>
        <Select
          aria-label="Speed"
          title="The speed of a replay"
          value={speed}
          onChange={({ target }) => replay.setSpeed(Number(target.value))}
        >
          {speeds.map((one) => (
            <option key={one} value={one}>
              {one}×
            </option>
          ))}
        </Select>
        {keys && (
          <Select
            aria-label="Granularity"
            title="A replay can play only the latest event of each type in each slice of time"
            value={every}
            onChange={({ target }) => replay.setGranularity(Number(target.value), by)}
          >
            <option value={0}>Play all</option>
            {slices.map((millis) => (
              <option key={millis} value={millis}>
                One in {formatSpan(millis)}
              </option>
            ))}
          </Select>
        )}
        {keys && every > 0 && (
          <Select
            className="transport-key"
            aria-label="Key"
            value={by ?? ""}
            onChange={({ target }) => replay.setGranularity(every, target.value)}
          >
            <option value="">of each type</option>
            {keys.map((name) => (
              <option key={name} value={name}>
                of each {name}
              </option>
            ))}
          </Select>
        )}
        <Button icon={Radio} variant={position && "primary"} aria-keyshortcuts="l" disabled={!position} onClick={acts.l}>
          Go live
        </Button>
      </div>
      {trouble && (
        <Notice tone="warn">
          {trouble.reason ? messageOf(trouble.reason) : "The replay has lost its connection, and will go on from here."}
        </Notice>
      )}
    </>
  );
}
