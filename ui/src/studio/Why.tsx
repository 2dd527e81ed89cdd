import { skipToken, useQuery } from "@tanstack/react-query";
import { CircleHelp, Search, Timer } from "lucide-react";
import { useState, type FormEvent } from "react";
import { api } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import type { DerivedEvent, Rule } from "../api/types";
import { Badge, Button, Card, Empty, Field, Input, Loaded, Notice, Select, Time, ZoneName } from "../design";
import { withDots } from "../events/catalog";
import { TypeName } from "../events/values";
import { KeyTimeline, Prose } from "../explain/Timeline";
import type { KeyExplanation, OpenWindow } from "../explain/types";
import { useZone } from "../frame/preferences";
import { networkPath, useQueryParams } from "../lib/location";
import { parseLocalTime } from "../lib/time";

/** A key is named by its values, or by an alert that has it. */
type Key = { key?: string[]; cursor?: number };
type Question = Key & { agent: string; from?: number; to?: number };

function OpenNow({ asked }: { asked: Question }) {
  const { name } = useNetwork();
  const { key, cursor } = asked;
  const { data } = useQuery({
    queryKey: [networkPath(name, "explain", "windows"), asked],
    queryFn: ({ signal }) =>
      api<{ agents: { agent: string; open: OpenWindow[] }[] }>(networkPath(name, "explain", "windows"), { json: { key, cursor }, signal }),
    gcTime: 0,
  });
  const open = data?.agents.flatMap(({ agent, open }) => open.map((window) => ({ agent, ...window })));
  return (
    open && (
      <div className="stack tight">
        <h3>Open now for this key, in every rule</h3>
        {open.length === 0 && <p className="faint">Nothing is open.</p>}
        <ul className="timeline-notes" aria-label="Open now">
          {open.map(({ agent, text }, i) => (
            <li key={i}>
              <Timer aria-hidden />
              <span>
                <strong>{agent}</strong> <Prose text={text} />
              </span>
            </li>
          ))}
        </ul>
      </div>
    )
  );
}

/** Someone who sees keys only masked has none to type. */
function RecentAlerts({ rule, onPick }: { rule: Rule; onPick: (cursor: number) => void }) {
  const { name } = useNetwork();
  const catalog = useTypes();
  const types = catalog.structure.rules.filter(({ key }) => key.join() === rule.key.join()).flatMap(({ outputs }) => outputs);
  const { data } = useQuery({
    queryKey: [networkPath(name, "search"), "recent", types],
    queryFn: () => api<{ events: DerivedEvent[] }>(networkPath(name, "search"), { json: { types, limit: 6 } }),
    enabled: types.length > 0,
  });
  if (!data?.events.length) return null;
  return (
    <div className="studio-recent">
      <h3>Or use the key of a recent alert</h3>
      {data.events.map(({ Name, Cursor, OccurrenceTime }) => (
        <button key={Cursor} type="button" className="studio-line" onClick={() => onPick(Cursor)}>
          <TypeName name={Name} />
          <span className="push faint small">
            <Time at={OccurrenceTime} precision="clock" bare />
          </span>
        </button>
      ))}
    </div>
  );
}

export function Why({ isEdited }: { isEdited: boolean }) {
  const network = useNetwork();
  const catalog = useTypes();
  const zone = useZone();
  const [params, setParams] = useQueryParams();
  const { rules } = catalog.structure;
  const rule = rules.find(({ name }) => name === params.get("rule")) ?? rules[0];
  // A key stays in memory: never in the URL, the history or the browser's storage.
  const [values, setValues] = useState<Record<string, string>>({});
  const [range, setRange] = useState({ from: "", to: "" });
  const [asked, setAsked] = useState<Question | undefined>(() => {
    const cursor = Number(params.get("alert"));
    return rule && cursor > 0 ? { agent: rule.name, cursor } : undefined;
  });
  const path = networkPath(network.name, "explain", "key");
  const answer = useQuery({
    queryKey: [path, asked],
    queryFn: asked ? ({ signal }) => api<KeyExplanation>(path, { json: asked, signal }) : skipToken,
    gcTime: 0,
  });
  if (!rule) return <Empty icon={CircleHelp} title="This network has no rules yet" />;

  function ask(key: Key, agent = rule!.name) {
    const [from, to] = [range.from, range.to].map((time) => (time ? parseLocalTime(time, zone) : undefined));
    const question = { agent, ...key, from, to };
    setParams({ rule: agent, alert: key.cursor });
    if (JSON.stringify(question) === JSON.stringify(asked)) void answer.refetch();
    else setAsked(question);
  }
  const typed = rule.key.map((part) => values[part] ?? "");
  const usesAlert = asked?.cursor !== undefined && typed.every((value) => value === "");
  function submit(event: FormEvent) {
    event.preventDefault();
    ask(rule!.key.length === 0 ? {} : usesAlert ? { cursor: asked.cursor } : { key: typed });
  }
  // A segmentation's name does not tell what it is made of.
  const isSensitive = (part: string) =>
    catalog.hasSensitive && rule.inputs.some((type) => !catalog.attribute(type, part) || catalog.isSensitive(type, part));
  const timeField = (end: "from" | "to", label: string, hint: string) => (
    <Field
      label={
        <>
          {label}{" "}
          <span className="faint">
            (<ZoneName />)
          </span>
        </>
      }
      hint={hint}
    >
      {(wiring) => (
        <Input
          {...wiring}
          type="datetime-local"
          value={range[end]}
          onChange={({ target }) => setRange({ ...range, [end]: target.value })}
        />
      )}
    </Field>
  );

  return (
    <div className="studio-panes studio-aside">
      <Card flush>
        <div className="studio-scroll">
          <form className="studio-pad stack studio-form" autoComplete="off" onSubmit={submit}>
            <Field label="Rule">
              {(wiring) => (
                <Select {...wiring} value={rule.name} onChange={({ target }) => setParams({ rule: target.value })}>
                  {rules.map(({ name }) => (
                    <option key={name}>{name}</option>
                  ))}
                </Select>
              )}
            </Field>
            {rule.key.map((part) => (
              <Field key={part} label={part} hint={isSensitive(part) && "Hidden as you type, since it may be sensitive."}>
                {(wiring) => (
                  <Input
                    {...wiring}
                    className={isSensitive(part) ? "studio-secret" : undefined}
                    required={!usesAlert}
                    placeholder={usesAlert ? "The alert’s key" : undefined}
                    spellCheck={false}
                    value={values[part] ?? ""}
                    onChange={({ target }) => setValues({ ...values, [part]: target.value })}
                  />
                )}
              </Field>
            ))}
            {timeField("from", "From", "If empty, twice the rule’s window back.")}
            {timeField("to", "To", usesAlert ? "If empty, up to the alert." : "If empty, up to now.")}
            <Button type="submit" icon={Search} busy={answer.isFetching}>
              Explain
            </Button>
          </form>
          {rule.key.length > 0 && (
            <RecentAlerts
              rule={rule}
              onPick={(cursor) => {
                setValues({});
                ask({ cursor });
              }}
            />
          )}
        </div>
      </Card>
      <Card
        flush
        title={answer.data && `What ${answer.data.agent} did`}
        note={
          answer.data?.from && (
            <>
              <Time at={answer.data.from} bare /> to <Time at={answer.data.to} />
            </>
          )
        }
        actions={answer.data?.key.map(({ name, value }) => (
          <Badge key={name}>
            {name} {withDots(value)}
          </Badge>
        ))}
      >
        {asked ? (
          <Loaded query={answer}>
            {(explanation) => (
              <div className="studio-scroll studio-pad stack" tabIndex={0} role="group" aria-label="Explanation">
                {isEdited && <Notice>This is what the deployed rules did, not your draft.</Notice>}
                <KeyTimeline explanation={explanation} />
                {(asked.key ?? asked.cursor) && <OpenNow asked={asked} />}
              </div>
            )}
          </Loaded>
        ) : (
          <Empty icon={CircleHelp} title="Ask why a key did not fire">
            Choose a rule and a key, such as a card. You will see each of its events, and the filter, condition or window that decided.
          </Empty>
        )}
      </Card>
    </div>
  );
}
