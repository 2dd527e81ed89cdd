import { ArrowLeft, FolderSearch } from "lucide-react";
import { ApiError } from "../api/client";
import { Card, Empty, LinkButton, Loaded, Notice, Page, ReadOnly, Stat, Stats, Time } from "../design";
import { useHotkey } from "../lib/hotkey";
import { navigate } from "../lib/location";
import { formatCount, plural } from "../lib/numbers";
import { formatSpan } from "../lib/time";
import { Actions, useActs } from "./Actions";
import { percent, useAnswer, useDesk } from "./desk";
import { Evidence } from "./Evidence";
import { queuePath } from "./filters";
import { Finding } from "./Finding";
import { History } from "./History";
import { CaseLine, Label, StateBadge, Waited } from "./parts";
import type { File } from "./types";

export function CasePage({ id }: { id: number }) {
  const desk = useDesk();
  const isGone = (error: unknown) => error instanceof ApiError && error.status === 404;
  const file = useAnswer<File>(desk.path("cases", id), { gcTime: 0, refetchInterval: ({ state }) => !isGone(state.error) && 3000 });
  useHotkey("q", () => navigate(queuePath(desk)));
  if (!isGone(file.error)) return <Loaded query={file}>{(data) => <Case file={data} />}</Loaded>;
  const back = (
    <LinkButton href={queuePath(desk)} icon={ArrowLeft}>
      Back to the queue
    </LinkButton>
  );
  return (
    <Page title={`Case ${id}`} fill>
      <Empty icon={FolderSearch} title="There is no such case" actions={back}>
        The address may be mistyped, or the case was closed so long ago that it has been deleted.
      </Empty>
    </Page>
  );
}

function Case({ file }: { file: File }) {
  const desk = useDesk();
  const acts = useActs(file);
  const flagged = file.evidence.filter(({ patterns }) => patterns).length;
  const about = (
    <>
      {desk.Noun} <Label text={file.label} /> · {file.owner ? `${file.closed ? "closed by" : "with"} ${file.owner}` : "nobody has it"}
    </>
  );
  return (
    <Page title={`Case ${file.id}`} badges={<StateBadge state={file.state} />} about={about} actions={<Actions file={file} acts={acts} />}>
      <ReadOnly needs="operate" />
      {acts.refusal && <Notice tone="bad">{acts.refusal}</Notice>}
      <Stats>
        <Stat
          label="Amount at risk"
          value={desk.money(file.amount)}
          note={`${formatCount(flagged)} of ${plural(file.evidence.length, "event")} contributed`}
        />
        <Stat label="Certainty" value={percent(file.certainty)} note={`Expected loss ${desk.roundMoney(file.rank)}`} />
        <Stat
          label="Alerts"
          value={formatCount(file.alerts)}
          note={
            <>
              Latest <Time at={file.detected} />
            </>
          }
        />
        {file.closed ? (
          <Stat
            label="Time to verdict"
            value={formatSpan(Math.max(0, Date.parse(file.closed) - Date.parse(file.opened)))}
            note={
              <>
                Closed <Time at={file.closed} />
              </>
            }
          />
        ) : (
          <Stat
            label="Age"
            value={<Waited since={file.opened} />}
            note={
              <>
                Opened <Time at={file.opened} />
              </>
            }
          />
        )}
      </Stats>
      <div className="desk-file">
        <div className="stack">
          <div className="desk-findings">
            {file.patterns.map((pattern) => (
              <Finding key={pattern} file={file} pattern={pattern} />
            ))}
          </div>
          <Evidence file={file} />
        </div>
        <div className="stack">
          <History file={file} acts={acts} />
          <Links file={file} />
        </div>
      </div>
    </Page>
  );
}

function Links({ file }: { file: File }) {
  const { noun, evidence } = useDesk();
  const terminals = [...Map.groupBy(file.links, ({ terminal }) => terminal)];
  return (
    <Card title="Links" className="desk-links" flush>
      <div className="desk-link-list" tabIndex={0} role="group" aria-label="Linked cases">
        <h3>This {noun}’s other cases</h3>
        {file.related.length === 0 && <p className="faint">None.</p>}
        <ul>
          {file.related.map((row) => (
            <CaseLine key={row.id} row={row} />
          ))}
        </ul>
        {terminals.map(([terminal, links]) => (
          <div key={terminal}>
            <h3 className="clip">
              Also flagged at <span className="mono">{terminal}</span>
            </h3>
            <ul>
              {links.map((link) => (
                <CaseLine key={link.case.id} row={link.case} />
              ))}
            </ul>
          </div>
        ))}
        {evidence.terminals && terminals.length === 0 && (
          <>
            <h3>At the same terminals</h3>
            <p className="faint">No other {noun} was flagged there.</p>
          </>
        )}
      </div>
    </Card>
  );
}
