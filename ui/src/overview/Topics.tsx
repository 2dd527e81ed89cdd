import type { KafkaCondition, KafkaStatus } from "../api/types";
import { Badge, Fact, type Tone } from "../design";
import { formatCount, plural } from "../lib/numbers";

const tones: Record<KafkaCondition["state"], Tone> = { active: "good", paused: "warn", failing: "bad" };

function Condition({ of, children }: { of: KafkaCondition; children: string }) {
  return (
    <>
      <Badge tone={tones[of.state]}>{of.state}</Badge> {children} <span className="faint small">{of.reason}</span>
    </>
  );
}

/** Facts about a network's Kafka topics: how far behind the reading and the writing are. */
export function Topics({ kafka: { reading, writing, warnings } }: { kafka: KafkaStatus }) {
  return (
    <>
      {reading?.topics.map(({ topic, lag, lost }) => (
        <Fact key={topic} label={`From ${topic}`} title="A Kafka topic that the network reads">
          <Condition of={reading}>{`${plural(lag, "record")} behind${lost > 0 ? `, ${formatCount(lost)} lost` : ""}`}</Condition>
        </Fact>
      ))}
      {writing && (
        <Fact label={`To ${writing.topics.join(", ")}`} title="The Kafka topics that the network writes">
          <Condition of={writing}>
            {`${plural(writing.written, "record")} written${writing.lagSeconds >= 1 ? `, ${formatCount(Math.round(writing.lagSeconds))} s behind` : ""}`}
          </Condition>
        </Fact>
      )}
      {warnings?.map((warning) => (
        <Fact key={warning} label="Kafka">
          <span className="faint small">{warning}</span>
        </Fact>
      ))}
    </>
  );
}
