import { ArrowRight, Download, Undo2 } from "lucide-react";
import { useState } from "react";
import { useApi } from "../api/client";
import { useNetwork } from "../api/networks";
import { Badge, Button, Card, Code, Loaded, Select, Time } from "../design";
import { download } from "../lib/csv";
import { networkPath, useQueryParams } from "../lib/location";
import { useSource, useVersions } from "./api";
import { Deploy } from "./Deploy";
import { Diff } from "./Diff";
import { changes } from "./Effects";

function Comparison({ from, to }: { from: number; to: number }) {
  const { name } = useNetwork();
  const [before, after] = [useSource(name, from), useSource(name, to)];
  const rules = useApi<{ rules: { rule: string; change: string }[] }>(networkPath(name, "compare"), { query: { from, to } }).data?.rules;
  const touched = rules?.filter(({ change }) => changes[change]) ?? [];
  return (
    <Loaded query={before}>
      {(older) => (
        <Loaded query={after}>
          {(newer) =>
            from === to ? (
              <Code>{newer.text}</Code>
            ) : (
              <div className="stack">
                {touched.length > 0 && (
                  <ul className="row wrap studio-touched" aria-label="Rules that differ">
                    {touched.map(({ rule, change }) => (
                      <li key={rule} className="row">
                        <strong className="clip">{rule}</strong> <Badge tone={changes[change]!.tone}>{changes[change]!.label}</Badge>
                      </li>
                    ))}
                  </ul>
                )}
                <Diff label={`From version ${older.version} to ${newer.version}`} before={older.text} after={newer.text} />
              </div>
            )
          }
        </Loaded>
      )}
    </Loaded>
  );
}

export function Versions() {
  const { name, version: newest } = useNetwork();
  const [params, setParams] = useQueryParams();
  const [rollback, setRollback] = useState<{ from: number; to: number }>();
  const numberIn = (param: string) =>
    [Number(params.get(param))].find((number) => Number.isInteger(number) && number >= 1 && number <= newest);
  const to = numberIn("to") ?? newest;
  const from = numberIn("from") ?? Math.max(1, to - 1);
  const source = useSource(name, to).data;
  return (
    <Loaded query={useVersions(name, newest)}>
      {(versions) => {
        const picker = (label: string, param: string, value: number) => (
          <Select aria-label={label} value={value} onChange={({ target }) => setParams({ from, to, [param]: target.value })}>
            {versions.map(({ version }) => (
              <option key={version} value={version}>
                Version {version}
              </option>
            ))}
          </Select>
        );
        const earlier = [to, from].find((version) => version < newest);
        return (
          <div className="studio-panes studio-aside">
            <Card title="Versions" flush>
              <ol className="studio-scroll studio-versions">
                {versions.map(({ version, saved, author, comment }) => (
                  <li key={version}>
                    <button
                      type="button"
                      className="studio-line"
                      aria-current={version === to || undefined}
                      onClick={() => setParams({ to: version, from: undefined })}
                    >
                      <span className="row">
                        <strong>Version {version}</strong>
                        {version === newest && <Badge tone="good">Deployed</Badge>}
                      </span>
                      {comment && <span>{comment}</span>}
                      <span className="faint small">
                        {author} · <Time at={saved} precision="minute" />
                      </span>
                    </button>
                  </li>
                ))}
              </ol>
            </Card>
            <section className="card" aria-label="Comparison">
              <div className="card-head studio-head">
                {picker("Compare from", "from", from)}
                <ArrowRight className="faint" aria-hidden />
                {picker("Compare to", "to", to)}
                <Button
                  className="push"
                  variant="quiet"
                  icon={Download}
                  label={`Download version ${to}`}
                  disabled={source?.version !== to}
                  onClick={() => download(`${name}-v${to}.json`, source!.text)}
                />
                {earlier && (
                  <Button icon={Undo2} needs="operate" onClick={() => setRollback({ from: newest, to: earlier })}>
                    Roll back to version {earlier}
                  </Button>
                )}
              </div>
              <div className="studio-scroll studio-pad" tabIndex={0} role="group" aria-label="Differences">
                <Comparison from={from} to={to} />
              </div>
            </section>
            {rollback && (
              <Deploy
                network={name}
                over={rollback.from}
                rules={rollback.to}
                onSaved={() => setParams({ from: undefined, to: undefined })}
                onClose={() => setRollback(undefined)}
              >
                <Comparison {...rollback} />
              </Deploy>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
