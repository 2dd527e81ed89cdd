import type { UseQueryResult } from "@tanstack/react-query";
import { AlignLeft, BookOpen, CircleAlert, CircleCheck, Download, LoaderCircle, TriangleAlert } from "lucide-react";
import { useMemo, type RefObject } from "react";
import { messageOf } from "../api/client";
import { useCan } from "../api/session";
import { Button, Select } from "../design";
import { download } from "../lib/csv";
import { plural } from "../lib/numbers";
import { useLanguage, type Check } from "./api";
import { Editor, type EditorHandle } from "./editor/Editor";
import { rulesLanguage } from "./editor/languages";
import { FileButton, type OnFile } from "./FileDrop";
import { Problems } from "./Problems";
import { layOut } from "./text/layout";
import { parse } from "./text/syntax";

interface Props {
  name: string;
  text: string;
  original?: string;
  check: UseQueryResult<Check>;
  rules: string[];
  rule?: string;
  editor: RefObject<EditorHandle | null>;
  onRule: (name: string) => void;
  onChange: (text: string) => void;
  onCursor: (position: number) => void;
  onFile: OnFile;
  onRecipes: () => void;
}

function Verdict({ check, text }: Pick<Props, "check" | "text">) {
  if (check.error) return <span className="warn">Not checked. {messageOf(check.error)}</span>;
  if (check.data?.text !== text)
    return (
      <>
        <LoaderCircle className="spin" aria-hidden /> Checking…
      </>
    );
  const errors = check.data.list.filter(({ severity }) => severity === "error").length;
  const warnings = check.data.list.length - errors;
  const [Icon, tone] = errors ? [CircleAlert, "bad"] : warnings ? [TriangleAlert, "warn"] : [CircleCheck, "good"];
  return (
    <span className={`row ${tone}`}>
      <Icon aria-hidden />
      {[errors && plural(errors, "error"), warnings && plural(warnings, "warning")].filter(Boolean).join(", ") || "No problems"}
    </span>
  );
}

export function RulesPane({ name, text, original, check, rules, rule, editor, onRule, onChange, onCursor, onFile, onRecipes }: Props) {
  const known = useLanguage();
  const language = useMemo(() => rulesLanguage(known), [known]);
  const canEdit = useCan("operate");
  return (
    <section className="card studio-rules" aria-label="The rules’ text">
      <div className="card-head studio-head">
        <Select aria-label="Go to a rule" value={rule ?? ""} onChange={({ target }) => onRule(target.value)}>
          <option value="" disabled>
            Go to a rule
          </option>
          {rules.map((other) => (
            <option key={other}>{other}</option>
          ))}
        </Select>
        <Button className="push" variant="quiet" icon={BookOpen} onClick={onRecipes}>
          Recipes
        </Button>
        <Button
          variant="quiet"
          icon={AlignLeft}
          label="Tidy the layout"
          needs="operate"
          disabled={!parse(text).whole}
          onClick={() => onChange(layOut(text))}
        />
        <FileButton variant="quiet" label="Open a file" onFile={onFile} />
        <Button variant="quiet" icon={Download} label="Download the source" onClick={() => download(`${name}.json`, text)} />
      </div>
      <Editor
        ref={editor}
        label="Rules"
        text={text}
        original={original}
        language={language}
        readOnly={!canEdit}
        problems={check.data}
        onChange={onChange}
        onCursor={onCursor}
      />
      <Problems label="Problems" list={check.data?.list ?? []} onPick={(problem) => editor.current?.showProblem(problem)} />
      <div className="card-foot">
        <span className="row" role="status">
          {canEdit ? <Verdict check={check} text={text} /> : "Read only: editing needs the role operator or admin."}
        </span>
        {canEdit && (
          <span className="push clip">
            <kbd>Ctrl</kbd> <kbd>Space</kbd> suggests · point at a name for help
          </span>
        )}
      </div>
    </section>
  );
}
