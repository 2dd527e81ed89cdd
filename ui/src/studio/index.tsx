import { use } from "react";
import { SummaryContext } from "../api/networks";
import type { Summary } from "../api/types";
import { Loaded, NotFound } from "../design";
import { useSource } from "./api";
import { useDraft } from "./draft";
import { Start } from "./Start";
import { tabsOf, Workspace } from "./Workspace";
import "./studio.css";

export default function Studio({ rest }: { rest: string[] }) {
  const network = use(SummaryContext);
  const tab = rest.join("/");
  if (!tabsOf(network).some(({ path }) => path === tab)) return <NotFound />;
  return network ? <Existing network={network} tab={tab} /> : <New tab={tab} />;
}

function Existing({ network, tab }: { network: Summary; tab: string }) {
  return (
    <Loaded query={useSource(network.name, network.version)}>
      {(deployed) => <Workspace network={network} deployed={deployed} tab={tab} />}
    </Loaded>
  );
}

function New({ tab }: { tab: string }) {
  const [draft] = useDraft(undefined);
  return draft.text === undefined ? <Start /> : <Workspace tab={tab} />;
}
