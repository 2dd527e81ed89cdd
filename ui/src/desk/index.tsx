import { PencilRuler, ShieldCheck } from "lucide-react";
import { useEffect, useMemo } from "react";
import { ApiError } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { Card, Empty, LinkButton, Loaded, NotFound, Page } from "../design";
import { networkPath } from "../lib/location";
import { CasePage } from "./CasePage";
import { describeDesk, DeskContext, NowContext, StatusContext, useAnswer } from "./desk";
import { Patterns } from "./Patterns";
import { Queue } from "./Queue";
import { Supervisor } from "./Supervisor";
import type { DeskFacts } from "./types";
import "./desk.css";
import "./case.css";

const isAbsent = (error: unknown) => error instanceof ApiError && error.status === 404;

export default function Screen({ rest }: { rest: string[] }) {
  const { name, version } = useNetwork();
  const facts = useAnswer<DeskFacts>(networkPath(name, "desk"), { refetchInterval: ({ state }) => !isAbsent(state.error) && 3000 });
  const { refetch } = facts;
  useEffect(() => void refetch({ cancelRefetch: false }), [version, refetch]);
  if (!isAbsent(facts.error)) return <Loaded query={facts}>{(data) => <Desk network={name} facts={data} rest={rest} />}</Loaded>;
  const studio = (
    <LinkButton href={networkPath(name, "studio")} icon={PencilRuler}>
      Open the rule studio
    </LinkButton>
  );
  return (
    <Page title="Fraud desk" fill>
      <Card className="grow">
        <Empty icon={ShieldCheck} title="This network has no desk" actions={studio}>
          Give its rules a <code>cases</code> block that names the alerts and their evidence, and they become cases here.
        </Empty>
      </Card>
    </Page>
  );
}

function Desk({ network, facts, rest }: { network: string; facts: DeskFacts; rest: string[] }) {
  const catalog = useTypes();
  const { noun, patterns, totals, verdict, evidence } = facts;
  const desk = useMemo(
    () => describeDesk(network, { noun, patterns, totals, verdict, evidence }, catalog),
    [network, noun, patterns, totals, verdict, evidence, catalog],
  );
  return (
    <DeskContext value={desk}>
      <StatusContext value={facts.status}>
        <NowContext value={Date.parse(facts.now)}>{route(rest.join("/"))}</NowContext>
      </StatusContext>
    </DeskContext>
  );
}

function route(path: string) {
  if (path === "") return <Queue />;
  if (path === "patterns") return <Patterns />;
  if (path === "overview") return <Supervisor />;
  const id = /^cases\/(\d{1,15})$/.exec(path)?.[1];
  return id ? <CasePage key={id} id={Number(id)} /> : <NotFound />;
}
