import { useState, type ReactNode } from "react";
import { useCan } from "../api/session";
import { Badge, Card, Input } from "../design";
import { formatSpan } from "../lib/time";
import { epnOf, items, named, nameOf, textAt, type Node } from "./text/syntax";
import { spell, thresholdsOf, type Threshold } from "./text/thresholds";

const valueOf = (source: string, { node, from, to }: Threshold) => node?.text ?? source.slice(from, to);

const examples = { number: "a number", duration: "a duration, such as 15m", times: "a count, such as 3, 2-4 or 5+" };

function Row({
  threshold,
  value,
  was,
  onChange,
  onFocus,
}: {
  threshold: Threshold;
  value: string;
  was?: string;
  onChange: (spelt: string) => void;
  onFocus: () => void;
}) {
  // What is being typed may not be a value yet, and then stays out of the rules.
  const [typed, setTyped] = useState<string>();
  const isFaulty = typed !== undefined && spell(threshold, typed.trim()) === undefined;
  const isMillis = (text: string) => threshold.form === "duration" && /^\d+$/.test(text);
  const asides = [
    isMillis(value) && formatSpan(Number(value)),
    was && was !== value && `was ${isMillis(was) ? formatSpan(Number(was)) : was}`,
  ];
  return (
    <label className="studio-threshold">
      <span className="grow">
        <span className={isFaulty ? "bad small" : "faint small"}>{isFaulty ? `Type ${examples[threshold.form]}` : threshold.note}</span>{" "}
        <code>{threshold.label}</code>
      </span>
      <span className="faint small number">{asides.filter(Boolean).join(" · ")}</span>
      <Input
        className="number"
        value={typed ?? value}
        aria-invalid={isFaulty || undefined}
        disabled={!useCan("operate")}
        spellCheck={false}
        onFocus={onFocus}
        onBlur={() => setTyped(undefined)}
        onChange={({ target }) => {
          setTyped(target.value);
          const spelt = spell(threshold, target.value.trim());
          if (spelt !== undefined) onChange(spelt);
        }}
      />
    </label>
  );
}

interface Props {
  text: string;
  original: string;
  rule: Node;
  footer: ReactNode;
  onChange: (text: string) => void;
  onFocus: (position: number) => void;
}

/** Stands in the tuner's place until a rule is picked. */
export function RuleList({ text, onPick }: { text: string; onPick: (name: string) => void }) {
  const rules = items(epnOf(text), "epas").filter(nameOf);
  if (rules.length === 0) return null;
  return (
    <Card className="studio-tuner" title="Rules" note="Pick one to tune its thresholds" flush>
      <ul className="studio-scroll studio-list">
        {rules.map((rule, i) => (
          <li key={i}>
            <button type="button" className="studio-line" onClick={() => onPick(nameOf(rule))}>
              <strong>{nameOf(rule)}</strong>
              <span className="faint small clip">{textAt(rule, "description") || textAt(rule, "epaType")}</span>
            </button>
          </li>
        ))}
      </ul>
    </Card>
  );
}

/** One rule's thresholds, as fields that write into the text. */
export function Tuner({ text, original, rule, footer, onChange, onFocus }: Props) {
  const thresholds = thresholdsOf(text, epnOf(text), rule);
  const deployed = named(items(epnOf(original), "epas"), nameOf(rule));
  const before = deployed ? thresholdsOf(original, epnOf(original), deployed) : [];
  return (
    <Card className="studio-tuner" title={nameOf(rule)} actions={<Badge>{textAt(rule, "epaType")}</Badge>} footer={footer} flush>
      <div className="studio-scroll" tabIndex={0} role="group" aria-label="Thresholds">
        {textAt(rule, "description") && <p className="soft">{textAt(rule, "description")}</p>}
        {thresholds.length === 0 && <p className="faint">This rule has no threshold or duration. Change it in the text.</p>}
        {thresholds.map((threshold, i) => (
          <Row
            key={threshold.id}
            threshold={threshold}
            value={valueOf(text, threshold)}
            was={before[i]?.label === threshold.label ? valueOf(original, before[i]) : undefined}
            onChange={(spelt) => onChange(text.slice(0, threshold.from) + spelt + text.slice(threshold.to))}
            onFocus={() => onFocus(threshold.from)}
          />
        ))}
      </div>
    </Card>
  );
}
