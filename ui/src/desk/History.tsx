import { useRef } from "react";
import { useNetwork } from "../api/networks";
import { useCan } from "../api/session";
import { Badge, Button, Card, TextArea, Time } from "../design";
import { useHotkey } from "../lib/hotkey";
import { deeds, type Acts } from "./Actions";
import type { File } from "./types";

export function History({ file, acts }: { file: File; acts: Acts }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const { clock } = useNetwork();
  const can = useCan("operate");
  useHotkey("m", () => box.current?.focus());
  const add = () => acts.draft.trim() && !acts.pending && acts.run({ act: "note", note: acts.draft });
  return (
    <Card title="Notes and history" note={clock === "event" && file.history.length > 0 && "in wall time"} className="desk-history">
      {can && (
        <div className="desk-compose">
          <TextArea
            ref={box}
            aria-label="Note"
            placeholder="Write a note"
            rows={2}
            maxLength={2000}
            value={acts.draft}
            onChange={(event) => acts.setDraft(event.target.value)}
            onKeyDown={(event) => {
              if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) add();
              if (event.key === "Escape") event.currentTarget.blur();
            }}
          />
          {acts.draft.trim() && (
            <div className="row">
              <span className="faint small grow">Card numbers are masked.</span>
              <Button busy={acts.pending === "note"} onClick={add}>
                Add note
              </Button>
            </div>
          )}
        </div>
      )}
      <ol className="desk-entries">
        {file.history
          .map(({ time, actor, act, note, waiting }, index) => (
            <li key={index} className={`desk-${act}`}>
              <div>
                {act === "undelivered" ? (
                  "The verdict did not reach the rules"
                ) : (
                  <>
                    <strong>{actor}</strong> {deeds[act]}
                  </>
                )}{" "}
                {waiting && <Badge title="The verdict has yet to reach the rules">Sending</Badge>}
              </div>
              <div className="faint small">
                <Time at={time} />
              </div>
              {note && <blockquote>{note}</blockquote>}
            </li>
          ))
          .reverse()}
        <li>
          <div>An alert opened the case</div>
          <div className="faint small">
            <Time at={file.opened} />
            {clock === "event" && ", event time"}
          </div>
        </li>
      </ol>
    </Card>
  );
}
