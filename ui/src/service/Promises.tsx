import { CircleCheck, CircleDashed, Compass, OctagonAlert } from "lucide-react";
import { Link } from "wouter";
import { useNetwork } from "../api/networks";
import { Badge, Card, Code, Missing } from "../design";
import { classes } from "../lib/classes";
import { networkPath } from "../lib/location";
import { plural } from "../lib/numbers";
import { levels, type Level } from "./levels";
import { latestOf } from "./readings";
import type { Service } from "./types";

const standings = {
  holds: { text: "Holds", tone: "good", icon: CircleCheck },
  broken: { text: "Broken", tone: "bad", icon: OctagonAlert },
  unknown: { text: "Not measured", tone: "neutral", icon: CircleDashed },
} as const;

interface Props {
  service: Service;
  /** Old readings say nothing about now. */
  stale: boolean;
}

const declaredIn = (service: Service) => levels.filter(({ name }) => service.levels[name] !== undefined);

/** All the levels in one badge. */
export function Verdict({ service, stale }: Props) {
  if (stale || service.readings.length === 0 || declaredIn(service).length === 0) return null;
  const broken = service.broken.length;
  const { tone, icon } = standings[broken ? "broken" : "holds"];
  return (
    <span className="row" role="status" aria-label="Verdict">
      <Badge tone={tone} icon={icon}>
        {broken ? `${plural(broken, "level")} broken` : "No level is broken"}
      </Badge>
    </span>
  );
}

/** Each declared level against its latest reading, and what the loop makes of them. */
export function Promises({ service, stale }: Props) {
  return (
    <Card flush>
      <ul className="service-levels" aria-label="Levels">
        {declaredIn(service).map((level) => (
          <Standing key={level.name} level={level} service={service} stale={stale} />
        ))}
      </ul>
      <p className="service-outlook">
        <Compass aria-hidden />
        <strong>Outlook</strong>
        <span className={stale ? "faint" : undefined}>{service.outlook}</span>
      </p>
    </Card>
  );
}

/** A level stays broken until it has held for a while, so a broken one shows the last value that broke it. */
function telling(values: (number | undefined)[], breaks: false | ((value: number) => boolean)) {
  const breaking = breaks ? values.findLast((value) => value !== undefined && breaks(value)) : undefined;
  return breaking ?? latestOf(values);
}

function Standing({ level: { name, label, unit, bound }, service, stale }: Props & { level: Level }) {
  const limit = service.levels[name]!;
  const isBroken = service.broken.includes(name);
  const value = telling(
    service.readings.map((reading) => reading[name]),
    isBroken && ((past) => (bound === "at least" ? past < limit : past > limit)),
  );
  const standing = stale ? "unknown" : isBroken ? "broken" : value === undefined ? "unknown" : "holds";
  const { text, tone, icon } = standings[standing];
  const full = bound === "at least" ? 1 : limit / 0.75;
  const along = (amount: number) => `${Math.min(100, (100 * amount) / full)}%`;
  return (
    <li className={standing} aria-label={label}>
      <div className="row">
        <strong className="grow clip">{label}</strong>
        <Badge tone={tone} icon={icon}>
          {text}
        </Badge>
      </div>
      <div className="service-figure">
        <span className={classes("number", stale && "faint")}>
          {value === undefined ? <Missing why="Not measured" /> : unit.format(value)}
        </span>
        <small>
          {bound} {unit.format(limit)}
        </small>
      </div>
      <div className="service-gauge" aria-hidden>
        <i style={{ width: along(value ?? 0) }} />
        <b style={{ left: along(limit) }} />
      </div>
    </li>
  );
}

const example = `"service": {"latency": "500ms", "actions": [{"action": "shards", "min": 1, "max": 4}]}`;

export function NoPromises() {
  const { name } = useNetwork();
  return (
    <Card>
      <div className="stack tight">
        <strong>This network declares no service levels, so it is never adapted.</strong>
        <p className="soft">
          To declare some, add the levels and the actions that the server may take to <code>epn</code>, in{" "}
          <Link href={networkPath(name, "studio")}>the rule studio</Link>:
        </p>
        <Code>{example}</Code>
      </div>
    </Card>
  );
}
