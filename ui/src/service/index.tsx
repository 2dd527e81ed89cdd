import { Bot, Clock, Lightbulb } from "lucide-react";
import { useState } from "react";
import { messageOf } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { Age, Badge, Loaded, Notice, Page, Segmented } from "../design";
import { useQueryParams } from "../lib/location";
import { Load } from "../market/Load";
import { Advice } from "./Advice";
import { Dials } from "./Dials";
import { Measurements } from "./Measurements";
import { NoPromises, Promises, Verdict } from "./Promises";
import { keptMillis, timeOf } from "./readings";
import { Rules } from "./Rules";
import { Timeline } from "./Timeline";
import type { Service } from "./types";
import { useService, type Watched } from "./useService";
import "./service.css";

const periods = [
  { value: "2m", label: "2 min", millis: 120_000 },
  { value: "10m", label: "10 min", millis: keptMillis },
] as const;

export default function ServiceScreen() {
  const [params] = useQueryParams();
  const chosen = useTypes().structure.rules.find(({ name }) => name === params.get("rule"))?.name;
  const query = useService(chosen);
  const { data, error } = query;
  const old = Boolean(error ?? data?.stalled);
  // A network that does not run breaks no level, but keeps none either.
  const stale = useNetwork().state !== "running" || old;
  return (
    <Page
      title="Service"
      actions={<Load />}
      badges={
        data?.declared && (
          <>
            <Verdict service={data} stale={stale} />
            <Mode service={data} />
          </>
        )
      }
    >
      <Loaded query={query}>
        {(service) => (
          <>
            {old && (
              <Notice tone="warn" icon={Clock}>
                {service.measured && (
                  <>
                    The newest reading is <Age since={service.measured} /> old.{" "}
                  </>
                )}
                {error && messageOf(error)}
              </Notice>
            )}
            {service.declared ? <Promises service={service} stale={stale} /> : <NoPromises />}
            <Advice service={service} />
            <Details service={service} chosen={chosen} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

const Mode = ({ service: { mode, priority } }: { service: Service }) => (
  <>
    <Badge icon={mode === "advise" ? Lightbulb : Bot}>{mode === "advise" ? "The loop only advises" : "The loop acts"}</Badge>
    <Badge title="Networks of a lower priority shed load first">Priority {priority}</Badge>
  </>
);

function Details({ service, chosen }: { service: Watched; chosen?: string }) {
  const [params, setParams] = useQueryParams();
  const [pointed, setPointed] = useState<number>();
  const period = periods.find(({ value }) => value === params.get("last")) ?? periods[1];
  // On a young server the charts begin with the first reading.
  const known = service.readings[0] ? service.end - timeOf(service.readings[0]) : 0;
  const start = service.end - Math.min(period.millis, Math.max(known, periods[0].millis));
  const actions = service.timeline.filter((entry) => entry.kind === "action" && timeOf(entry) >= start);
  // An action may be newer than the newest reading.
  const span = { start, end: Math.max(service.end, ...actions.map(timeOf)), actions, pointed };
  return (
    <div className="service">
      <Measurements
        service={service}
        span={span}
        actions={<Segmented label="Period" value={period.value} options={periods} onChange={(last) => setParams({ last })} />}
      />
      <Timeline entries={service.timeline} now={service.end} onPoint={setPointed} />
      <Dials service={service} />
      <Rules service={service} chosen={chosen} span={span} />
    </div>
  );
}
