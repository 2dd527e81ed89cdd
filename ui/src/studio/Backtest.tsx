import { useQuery } from "@tanstack/react-query";
import { ChartColumn, LoaderCircle, Play } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useNetwork } from "../api/networks";
import { useRefusal } from "../api/session";
import { Button, Card, Empty, Failure, LinkButton, Notice, Select } from "../design";
import { networkPath, useQueryParams } from "../lib/location";
import { jsonBody } from "./api";
import { Findings, type Result } from "./Findings";

const hour = 3_600_000;
const ranges = [
  { value: "", label: "All history" },
  { value: "1h", label: "Last hour", length: hour },
  { value: "6h", label: "Last 6 hours", length: 6 * hour },
  { value: "1d", label: "Last 24 hours", length: 24 * hour },
  { value: "7d", label: "Last 7 days", length: 168 * hour },
];

export function Backtest({ text, isEdited, editHref }: { text: string; isEdited: boolean; editHref: string }) {
  const network = useNetwork();
  const refusal = useRefusal("operate");
  const [params, setParams] = useQueryParams();
  const range = ranges.find(({ value }) => value === params.get("last")) ?? ranges[0]!;
  // A replay takes a core, so it runs on opening and when asked, and not at each keystroke.
  const [asked, setAsked] = useState(isEdited && !refusal ? text : undefined);
  const result = useQuery({
    queryKey: [networkPath(network.name, "backtest"), asked, range.value],
    queryFn({ signal }) {
      const from = range.length && network.time && Math.max(0, Date.parse(network.time) - range.length);
      return api<Result>(networkPath(network.name, "backtest"), { query: { from, examples: 5 }, body: asked, headers: jsonBody, signal });
    },
    enabled: asked !== undefined,
    staleTime: Infinity,
    gcTime: 60_000,
  });
  const run = () => (asked === text ? void result.refetch() : setAsked(text));

  function body() {
    if (result.isFetching) {
      return (
        <Empty icon={LoaderCircle} title="Replaying history">
          <span role="status">The same events go through version {network.version} and your draft. The live network is not touched.</span>
        </Empty>
      );
    }
    if (result.error) return <Failure title="The backtest did not run" error={result.error} />;
    if (!result.data) {
      return (
        <Empty
          icon={ChartColumn}
          title="See what a change would have done"
          actions={!refusal && !isEdited && <LinkButton href={editHref}>Change a threshold</LinkButton>}
        >
          {refusal ?? "A backtest replays past events through the deployed rules and your draft, and shows the alerts gained and lost."}
        </Empty>
      );
    }
    if (!result.data.from)
      return (
        <Empty icon={ChartColumn} title="No events in this range">
          There is nothing to replay yet. Send some events, or choose a longer range.
        </Empty>
      );
    return (
      <div className="studio-scroll" tabIndex={0} role="group" aria-label="Result">
        {(asked !== text || result.data.version !== network.version) && (
          <div className="studio-pad">
            <Notice tone="warn">
              The {result.data.version === network.version ? "draft has" : "deployed rules have"} changed since this backtest.
              {isEdited && " Run it again."}
            </Notice>
          </div>
        )}
        <Findings result={result.data} />
      </div>
    );
  }

  return (
    <Card
      className="grow studio-backtest"
      title="Backtest"
      flush
      actions={
        <>
          <Select aria-label="Range" value={range.value} onChange={({ target }) => setParams({ last: target.value })}>
            {ranges.map(({ value, label }) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
          <Button
            icon={Play}
            needs="operate"
            busy={result.isFetching}
            disabled={!isEdited}
            title={isEdited ? undefined : "Change something first."}
            onClick={run}
          >
            {asked === undefined ? "Run" : "Run again"}
          </Button>
        </>
      }
    >
      {body()}
    </Card>
  );
}
