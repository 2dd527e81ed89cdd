import { use, type ReactNode } from "react";
import { useServer } from "../api/networks";
import { Notice, Page, Tabs } from "../design";
import { plural } from "../lib/numbers";
import { StatusContext, useDesk } from "./desk";
import { Search } from "./Search";

const tabs = [
  { path: "", label: "Queue" },
  { path: "patterns", label: "Patterns" },
  { path: "overview", label: "Supervisor" },
];

/** The head that the three tabs share. What is `beside` them takes no room from what is below. */
export function DeskPage({ tab, beside, children }: { tab: string; beside?: ReactNode; children: ReactNode }) {
  const desk = useDesk();
  const { failing, missed, keyless } = use(StatusContext)!;
  const links = tabs.map(({ path, label }) => ({ label, current: path === tab, href: desk.path("desk", ...(path ? [path] : [])) }));
  const isDemo = useServer().data?.simulation;
  const hint = isDemo && tab === "" && (
    <span className="soft clip desk-hint">The rules caught these {desk.noun}s. Open one to see why.</span>
  );
  return (
    <Page title="Fraud desk" badges={hint} fill={tab === ""} actions={<Search />}>
      <div className="desk-tabs">
        <Tabs label="Fraud desk" tabs={links} />
        <div className="row">{beside}</div>
      </div>
      {tab === "overview" && failing && <Notice tone="bad">New alerts are not becoming cases. The server’s log has the cause.</Notice>}
      {tab === "overview" && missed + keyless > 0 && (
        <Notice tone="warn">
          {keyless > 0 && `${plural(keyless, "alert")} had no ${desk.noun}, and opened no case. `}
          {missed > 0 && `${plural(missed, "derived event")} had passed their retention before the desk could read them.`}
        </Notice>
      )}
      {children}
    </Page>
  );
}
