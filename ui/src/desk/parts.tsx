import { ArrowBigUpDash, CircleCheck, CircleDashed, CircleUserRound, ShieldX } from "lucide-react";
import { use } from "react";
import { Link } from "wouter";
import { Badge, Missing, Swatch } from "../design";
import { formatAge, NowContext, percent, useDesk } from "./desk";

import type { Row, State } from "./types";

const states = {
  new: { label: "New", tone: "neutral", icon: CircleDashed },
  claimed: { label: "Claimed", tone: "accent", icon: CircleUserRound },
  escalated: { label: "Escalated", tone: "warn", icon: ArrowBigUpDash },
  fraud: { label: "Fraud", tone: "bad", icon: ShieldX },
  genuine: { label: "Genuine", tone: "good", icon: CircleCheck },
} as const;

export function StateBadge({ state }: { state: State }) {
  const { label, ...look } = states[state];
  return <Badge {...look}>{label}</Badge>;
}

/** A key as the server has masked it, with dots for its stars. */
export const Label = ({ text }: { text: string }) => <span className="number desk-label">{text.replace(/^\*{4}/, "•••• ")}</span>;

export function PatternName({ name }: { name: string }) {
  const desk = useDesk();
  return (
    <span className="desk-pattern">
      <Swatch color={desk.color(name)} />
      <span className="clip">{desk.pattern(name).title}</span>
    </span>
  );
}

export function Country({ code }: { code?: string }) {
  const desk = useDesk();
  return code ? desk.country(code).name : <Missing why="No country" />;
}

export const Waited = ({ since }: { since: string }) => formatAge(use(NowContext) - Date.parse(since));

/** A share from 0 to 1, as a picture beside a figure that says the same. */
export const Meter = ({ share, color }: { share: number; color?: string }) => (
  <span className="desk-meter" aria-hidden>
    <i style={{ width: percent(Math.max(0, share) || 0), background: color }} />
  </span>
);

export function Share({ share, color, why }: { share?: number; color?: string; why?: string }) {
  if (share === undefined) return <Missing why={why} />;
  return (
    <span className="desk-share number">
      <Meter share={share} color={color} />
      <span>{percent(share)}</span>
    </span>
  );
}

/** A case in a short list. */
export function CaseLine({ row, onClick }: { row: Row; onClick?: () => void }) {
  const desk = useDesk();
  return (
    <li>
      <Link href={desk.casePath(row.id)} className="desk-line" onClick={onClick}>
        <span className="faint number">#{row.id}</span>
        <span className="clip">
          <Label text={row.label} />
        </span>
        <span className="number">{desk.roundMoney(row.amount)}</span>
        <StateBadge state={row.state} />
      </Link>
    </li>
  );
}
