import { ChartColumn, CircleHelp, Rocket, RotateCcw } from "lucide-react";
import { use, useDeferredValue, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { CatalogContext } from "../api/networks";
import { useCan, useUser } from "../api/session";
import type { Structure, Summary } from "../api/types";
import { Badge, Button, Card, LinkButton, Page, Tabs, toast } from "../design";
import { Catalog } from "../events/catalog";
import { parseJson, writeJson } from "../lib/json";
import { navigate, networkPath, queryString, useQueryParams } from "../lib/location";
import { Graph, type Pick } from "../overview/Graph";
import { useCheck, useCookbook, type Recipe, type Source } from "./api";
import { Backtest } from "./Backtest";
import { useConfirm } from "./Confirm";
import { Conflict } from "./Conflict";
import { Cookbook } from "./Cookbook";
import { Create, Deploy } from "./Deploy";
import { Diff } from "./Diff";
import { draftOf, useDraft } from "./draft";
import type { EditorHandle } from "./editor/Editor";
import { changes } from "./Effects";
import { FileDrop } from "./FileDrop";
import { RulesPane } from "./RulesPane";
import { starterTests, Tests } from "./Tests";
import { editedRules, structureOf } from "./text/network";
import { addCases, addRecipe } from "./text/recipe";
import { child, epnOf, items, named, nameOf } from "./text/syntax";
import { RuleList, Tuner } from "./Tuner";
import { Versions } from "./Versions";
import { Why } from "./Why";

const tabs = [
  { path: "", label: "Edit" },
  { path: "tests", label: "Tests" },
  { path: "backtest", label: "Backtest" },
  { path: "why", label: "Why no alert?" },
  { path: "versions", label: "Versions" },
];

/** A new network has no history to ask about. */
export const tabsOf = (network?: Summary) => (network ? tabs : tabs.slice(0, 2));

/** It changes only when the graph does, and not with each keystroke. */
function useDraftCatalog(text: string) {
  const live = use(CatalogContext);
  const structure = useMemo(() => writeJson(structureOf(text, live)), [text, live]);
  return useMemo(() => new Catalog(parseJson(structure) as Structure), [structure]);
}

const lists = { rule: "epas", type: "events" };

export function Workspace({ network, deployed, tab }: { network?: Summary; deployed?: Source; tab: string }) {
  const [draft, store] = useDraft(network?.name);
  const [params, setParams] = useQueryParams();
  const [dialog, setDialog] = useState<"deploy" | "recipes">();
  const [confirmation, confirm] = useConfirm();
  const [pickedType, setPickedType] = useState<string>();
  const user = useUser()?.name;
  const editor = useRef<EditorHandle>(null);

  const original = deployed?.text ?? "";
  const text = draft.text ?? original;
  const isEdited = text !== original;
  const isBehind = isEdited && deployed !== undefined && draft.base !== original;
  const check = useCheck(network?.name, deployed?.version ?? 0, text, useCan("operate"));
  const firstError = check.data?.text === text ? check.data.list.find(({ severity }) => severity === "error") : undefined;

  const calmText = useDeferredValue(text);
  const catalog = useDraftCatalog(calmText);
  const marks = useMemo(() => {
    const reset = check.data?.effects.filter(({ fate }) => fate === "reset").map(({ rule }) => [rule, "changed"] as const) ?? [];
    const edited = deployed && calmText !== deployed.text ? [...reset, ...editedRules(deployed.text, calmText)] : [];
    return new Map(edited.map(([rule, change]) => [rule, changes[change]!]));
  }, [check.data, deployed, calmText]);

  const cookbook = useCookbook().data;
  const shipped = [...(cookbook?.networks ?? []), ...(cookbook?.recipes ?? [])].find(
    ({ name }) => name === nameOf(epnOf(original || text)),
  );
  const tests = draft.tests ?? shipped?.tests ?? starterTests(catalog);

  /** `base` is the deployed text that the new one is an edit of. */
  function edit(next: string, base = store.get().base ?? deployed?.text) {
    store.set({ tests: store.get().tests, ...(next !== deployed?.text && { text: next, base }) });
  }
  const dropIfDeployed = useEffectEvent(() => deployed && draft.text === original && edit(original));
  useEffect(() => void dropIfDeployed(), [deployed]);

  const asked = params.get("rule") ?? "";
  const rule = named(items(epnOf(text), "epas"), asked);
  const ruleName = asked && rule ? asked : undefined;
  const href = (path: string) =>
    (network ? networkPath(network.name, "studio") : "/studio") + (path && `/${path}`) + queryString({ rule: ruleName });

  function select(pick: Pick | undefined) {
    setPickedType(pick?.kind === "type" ? pick.name : undefined);
    setParams({ rule: pick?.kind === "rule" ? pick.name : undefined });
  }
  function goTo(pick: Pick | undefined) {
    const name = pick && child(named(items(epnOf(store.get().text ?? original), lists[pick.kind]), pick.name), "name");
    if (name) editor.current?.show(name.from + 1, name.to - 1);
    select(pick);
  }
  const goToRule = (name: string) => goTo({ kind: "rule", name });
  function followCursor(position: number) {
    const epn = epnOf(store.get().text ?? original);
    const at = (list: string) => nameOf(items(epn, list).find(({ from, to }) => from <= position && position <= to));
    const [inRule, inType] = [at("epas"), at("events")];
    if (inRule ? inRule !== asked : inType && inType !== pickedType)
      select(inRule ? { kind: "rule", name: inRule } : { kind: "type", name: inType });
  }
  const showsEditor = tab !== "why" && tab !== "versions";
  const arrive = useEffectEvent(() => ruleName && goToRule(ruleName));
  useEffect(() => void (showsEditor && arrive()), [showsEditor]);

  function openFile(content: string, name: string) {
    const isTests = name.endsWith(".tests");
    function act() {
      if (isTests) store.set({ ...store.get(), tests: content });
      else edit(content, deployed?.text);
      if (isTests || !showsEditor) navigate(href(isTests ? "tests" : ""));
      toast(`“${name}” is open. Nothing has been deployed.`);
    }
    if (isTests ? draft.tests === undefined : !isEdited) return act();
    confirm({
      title: `Replace your ${isTests ? "tests" : "draft"}?`,
      text: `“${name}” would take the place of what you have written.`,
      verb: "Replace",
      act,
    });
  }
  function add(recipe: Recipe) {
    edit(addRecipe(text, recipe.source));
    store.set({ ...store.get(), tests: addCases(draft.tests ?? shipped?.tests ?? "", recipe.tests) });
    // The editor has the new text by the next frame.
    requestAnimationFrame(() => goToRule(nameOf(items(epnOf(recipe.source), "epas")[0])));
  }
  const discard = () =>
    confirm({
      title: "Discard the draft?",
      text: deployed
        ? `Your edits would be lost, and the editor would show version ${deployed.version} again.`
        : "This network has not been deployed, so its rules and tests would be lost.",
      verb: "Discard the draft",
      act: () => (deployed ? edit(original) : store.set({})),
    });
  function deploy() {
    if (!firstError) return setDialog("deploy");
    if (!showsEditor) navigate(href(""));
    editor.current?.showProblem(firstError);
    toast("The draft has an error. Mend it, then deploy.", "bad");
  }
  /** What was typed during a long catch-up stays, as an edit of what was deployed. */
  function settle(sent: string | number) {
    const { text: now, tests } = store.get();
    store.set(now === undefined || now === sent ? { tests } : { tests, text: now, base: String(sent) });
  }
  const close = () => setDialog(undefined);

  const name = network?.name ?? nameOf(epnOf(text));
  const hindrance = !isEdited ? "Change something first." : isBehind ? "First review what was deployed meanwhile." : undefined;
  return (
    <Page
      title={network ? "Rule studio" : "New network"}
      fill
      badges={
        <>
          {deployed && <Badge>v{deployed.version}</Badge>}
          {isEdited && <Badge tone="accent">Draft, not deployed</Badge>}
        </>
      }
      actions={
        <>
          {(isEdited || !network) && (
            <Button variant="quiet" icon={RotateCcw} onClick={discard}>
              Discard
            </Button>
          )}
          <Button
            variant={hindrance ? undefined : "primary"}
            icon={Rocket}
            needs="operate"
            disabled={Boolean(hindrance)}
            title={hindrance}
            onClick={deploy}
          >
            Deploy
          </Button>
        </>
      }
    >
      <Tabs label="Studio" tabs={tabsOf(network).map(({ path, label }) => ({ href: href(path), label, current: path === tab }))} />
      {network && deployed && isBehind && dialog !== "deploy" && (
        <Conflict
          network={network.name}
          deployed={deployed}
          base={draft.base ?? ""}
          text={text}
          onResolve={(next) => edit(next, original)}
        />
      )}
      <div className="studio-panes" hidden={!showsEditor}>
        <RulesPane
          name={name || "rules"}
          text={text}
          original={deployed?.text}
          check={check}
          rules={catalog.structure.rules.map((other) => other.name)}
          rule={ruleName}
          editor={editor}
          onRule={goToRule}
          onChange={edit}
          onCursor={followCursor}
          onFile={openFile}
          onRecipes={() => setDialog("recipes")}
        />
        <div className="stack">
          {tab === "" && (
            <Card className="grow studio-graph" flush>
              <Graph
                catalog={catalog}
                marks={marks}
                selected={ruleName ? { kind: "rule", name: ruleName } : pickedType ? { kind: "type", name: pickedType } : undefined}
                onSelect={goTo}
              />
            </Card>
          )}
          {tab === "" && !ruleName && <RuleList text={text} onPick={goToRule} />}
          {tab === "" && rule && ruleName && (
            <Tuner
              text={text}
              original={original}
              rule={rule}
              onChange={edit}
              onFocus={(position) => editor.current?.show(position, position, false)}
              footer={
                network && (
                  <>
                    <LinkButton variant="quiet" icon={CircleHelp} href={href("why")}>
                      Why no alert?
                    </LinkButton>
                    <Button
                      className="push"
                      icon={ChartColumn}
                      needs="operate"
                      disabled={!isEdited}
                      title={isEdited ? undefined : hindrance}
                      onClick={() => navigate(href("backtest"))}
                    >
                      See what it would have done
                    </Button>
                  </>
                )
              }
            />
          )}
          {tab === "tests" && (
            <Tests
              name={name || "rules"}
              rules={text}
              tests={tests}
              catalog={catalog}
              onChange={(next) => store.set({ ...store.get(), tests: next })}
              onRule={goToRule}
            />
          )}
          {tab === "backtest" && network && (
            <CatalogContext value={catalog}>
              <Backtest text={text} isEdited={isEdited} editHref={href("")} />
            </CatalogContext>
          )}
        </div>
      </div>
      {tab === "why" && <Why isEdited={isEdited} />}
      {tab === "versions" && <Versions />}

      {dialog === "recipes" && <Cookbook onAdd={add} onClose={close} />}
      {dialog === "deploy" && network && deployed && (
        <Deploy network={network.name} over={deployed.version} rules={text} onClose={close} onSaved={settle}>
          <Diff label="What changes" before={original} after={text} />
        </Deploy>
      )}
      {dialog === "deploy" && !network && (
        <Create
          text={text}
          suggestion={name}
          onClose={close}
          onSaved={(made) => {
            draftOf(user, made).set({ tests: draft.tests });
            navigate(networkPath(made, "studio"));
            store.set({});
            toast(`“${made}” is deployed and running.`);
          }}
        />
      )}
      {confirmation}
      <FileDrop onFile={openFile} />
    </Page>
  );
}
