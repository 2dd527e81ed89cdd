import { useMutation } from "@tanstack/react-query";
import { CircleCheck, CircleX, Download, Play } from "lucide-react";
import { useMemo, useRef } from "react";
import { api, messageOf } from "../api/client";
import { useCan } from "../api/session";
import { Badge, Button, Card, Fact, Facts, Notice } from "../design";
import type { Catalog } from "../events/catalog";
import { download } from "../lib/csv";
import { plural } from "../lib/numbers";
import { Editor, type EditorHandle, type Problem } from "./editor/Editor";
import { testsLanguage } from "./editor/languages";
import { Problems } from "./Problems";

interface Failure {
  line: number;
  message: string;
  expected?: string;
  actual?: string;
  rule?: string;
  differences?: { attribute: string; expected: string; actual: string }[];
}

interface Report {
  passed: boolean;
  problems: { line: number; message: string }[];
  cases: { name: string; line: number; passed: boolean; failures: Failure[] }[];
  silentRules: string[];
}

/** A case to fill in, in the network's own names. */
export function starterTests({ inputs, derived }: Catalog) {
  const samples: Record<string, string> = { String: "a", Boolean: "true", Date: "09:00", Object: "{}" };
  const values = inputs[0]?.attributes.slice(0, 6).map(({ name, type }) => ` ${name}=${samples[type] ?? 1}`) ?? [];
  return `# A case sends events, and says what must come of them.
# To expect an alert, write: expect ${derived[0]?.name ?? "Alert"}
# To move the clock, write: wait 15m

case one ordinary event
  ${inputs[0]?.name ?? "Event"}${values.join("")}
  expect nothing
`;
}

interface Props {
  name: string;
  rules: string;
  tests: string;
  catalog: Catalog;
  onChange: (tests: string) => void;
  onRule: (name: string) => void;
}

export function Tests({ name, rules, tests, catalog, onChange, onRule }: Props) {
  const editor = useRef<EditorHandle>(null);
  const language = useMemo(() => testsLanguage(catalog.structure.types), [catalog]);
  const run = useMutation({ mutationFn: (json: { rules: string; tests: string }) => api<Report>("/test", { json }) });
  const { data: report, variables: ran } = run;
  const problems = useMemo(() => {
    const faults = report && [...report.problems, ...report.cases.flatMap(({ failures }) => failures)];
    return faults && ran && { text: ran.tests, list: faults.map(({ line, message }): Problem => ({ severity: "error", line, message })) };
  }, [report, ran]);
  const jump = ({ line }: { line: number }) => editor.current?.showProblem({ line });
  return (
    <>
      <Card
        className="grow"
        title="Tests"
        note="Kept in this browser"
        flush
        actions={
          <>
            <Button
              variant="quiet"
              icon={Download}
              label="Download the tests"
              onClick={() => download(`${name}.tests`, tests, "text/plain")}
            />
            <Button icon={Play} needs="operate" busy={run.isPending} onClick={() => run.mutate({ rules, tests })}>
              Run the tests
            </Button>
          </>
        }
      >
        <Editor
          ref={editor}
          label="Test cases"
          text={tests}
          language={language}
          readOnly={!useCan("operate")}
          problems={problems}
          onChange={onChange}
        />
      </Card>
      {run.error && <Notice tone="bad">The tests did not run. {messageOf(run.error)}</Notice>}
      {report && <Results report={report} isStale={ran?.rules !== rules || ran.tests !== tests} onLine={jump} onRule={onRule} />}
    </>
  );
}

function Results({
  report,
  isStale,
  onLine,
  onRule,
}: {
  report: Report;
  isStale: boolean;
  onLine: (at: { line: number }) => void;
  onRule: (name: string) => void;
}) {
  const failed = report.cases.filter(({ passed }) => !passed).length;
  const title =
    report.problems.length > 0
      ? `The tests have ${plural(report.problems.length, "error")}`
      : failed
        ? `${failed} of ${plural(report.cases.length, "case")} failed`
        : `${plural(report.cases.length, "case")} passed`;
  const Icon = report.passed ? CircleCheck : CircleX;
  return (
    <Card
      className="studio-results"
      flush
      title={
        <span className={report.passed ? "row good" : "row bad"} role="status">
          <Icon aria-hidden />
          {title}
        </span>
      }
      actions={isStale && <Badge tone="warn">Edited since</Badge>}
      footer={
        report.cases.length > 0 &&
        report.silentRules.length > 0 && <span className="clip">No case makes these fire: {report.silentRules.join(", ")}</span>
      }
    >
      <Problems label="Errors in the tests" list={report.problems.map((problem) => ({ ...problem, severity: "error" }))} onPick={onLine} />
      <ul className="studio-scroll">
        {report.cases
          .toSorted((a, b) => Number(a.passed) - Number(b.passed))
          .map((one) => (
            <li key={one.line}>
              <button type="button" className="studio-line" onClick={() => onLine(one)}>
                {one.passed ? (
                  <CircleCheck className="good" role="img" aria-hidden={false} aria-label="passed" />
                ) : (
                  <CircleX className="bad" role="img" aria-hidden={false} aria-label="failed" />
                )}
                <span className="grow">{one.name}</span>
              </button>
              {one.failures.map((failure, i) => (
                <div key={i} className="studio-failure stack tight">
                  <p className="soft">
                    <button type="button" className="studio-link" onClick={() => onLine(failure)}>
                      Line {failure.line}
                    </button>
                    : {failure.message}
                    {failure.rule && (
                      <>
                        {" "}
                        (from{" "}
                        <button type="button" className="studio-link" onClick={() => onRule(failure.rule!)}>
                          {failure.rule}
                        </button>
                        )
                      </>
                    )}
                  </p>
                  {(failure.expected ?? failure.actual) && (
                    <Facts>
                      {failure.expected && (
                        <Fact label="Expected">
                          <code>{failure.expected}</code>
                        </Fact>
                      )}
                      {failure.actual && (
                        <Fact label="Got">
                          <code>{failure.actual}</code>
                        </Fact>
                      )}
                    </Facts>
                  )}
                  {failure.differences?.map(({ attribute, expected, actual }) => (
                    <p key={attribute} className="soft">
                      <code>{attribute}</code> is <strong>{actual}</strong>, not {expected}
                    </p>
                  ))}
                </div>
              ))}
            </li>
          ))}
      </ul>
    </Card>
  );
}
