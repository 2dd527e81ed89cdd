import type { ReactNode } from "react";
import { Card, ZoneName } from "../design";
import { plural } from "../lib/numbers";
import { levels } from "./levels";
import { Trace, type Span } from "./Trace";
import type { Service } from "./types";
import { count, perSecond, share } from "./units";

export function Measurements({ service, span, actions }: { service: Service; span: Span; actions: ReactNode }) {
  const common = { readings: service.readings, span };
  const abouts = {
    latency: "from arrival to results",
    lag: "behind event time",
    completeness: `${service.shed ? plural(service.shed, "event") : "nothing"} shed`,
    memory: "the rules’ state",
  };
  const [latency, lag, completeness, memory] = levels.map(({ name, label, unit, bound }) => {
    const limit = service.levels[name];
    const level = limit === undefined ? undefined : { value: limit, isFloor: bound === "at least" };
    return <Trace {...common} title={label} about={abouts[name]} unit={unit} value={(reading) => reading[name]} level={level} />;
  });
  return (
    <Card title="Measurements" note={<ZoneName />} actions={actions} footer={<Key service={service} />} flush className="service-charts">
      <div className="service-traces">
        {latency}
        <Trace
          {...common}
          title="Rate"
          about="events in"
          unit={perSecond}
          value={({ rate }) => rate}
          forecast={({ forecast }) => forecast}
        />
        <Trace {...common} title="Capacity" about="share in use" unit={share} value={({ busy }) => busy} />
        <Trace {...common} title="Queue" about="batches waiting" unit={count} value={({ queue }) => queue} />
        {lag}
        {completeness}
        {memory}
      </div>
    </Card>
  );
}

const Key = ({ service }: { service: Service }) => (
  <ul className="service-key" aria-label="Key">
    <li className="measured">Measured</li>
    <li className="forecast">Forecast</li>
    {service.declared && <li className="level">Level</li>}
    <li className="action">Action</li>
  </ul>
);
