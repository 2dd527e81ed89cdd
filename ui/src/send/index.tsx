import { useMutation } from "@tanstack/react-query";
import { Send as SendIcon } from "lucide-react";
import { useState } from "react";
import { api, ApiError } from "../api/client";
import { useNetwork, useTypes } from "../api/networks";
import { useCan } from "../api/session";
import type { Attribute, EventType, Receipt, Status } from "../api/types";
import { Button, Card, Code, Empty, Page, ReadOnly, Select } from "../design";
import { AttributeField, readDraft, type Draft } from "../events/AttributeField";
import { useZone } from "../frame/preferences";
import { isObject, writeJson, type JsonObject } from "../lib/json";
import { networkPath, useQueryParams } from "../lib/location";
import { Outcome, type Sent } from "./Outcome";
import "./send.css";

export default function Send() {
  const catalog = useTypes();
  const [query] = useQueryParams();
  const type = catalog.type(query.get("type") ?? "") ?? catalog.inputs[0] ?? catalog.derived[0];
  return (
    <Page title="Send an event" about="It takes the same way as a producer’s: it is journalled, and the rules act on it.">
      <ReadOnly needs="post" />
      {type ? (
        <Form type={type} />
      ) : (
        <Card>
          <Empty icon={SendIcon} title="This network has no event types" />
        </Card>
      )}
    </Page>
  );
}

/** Puts each value where its attribute's path looks for it. */
function nested(type: EventType, flat: JsonObject) {
  const event = Object.create(null) as JsonObject;
  for (const [name, value] of Object.entries(flat)) {
    const steps = type.attributes.find((a) => a.name === name)?.path ?? [name];
    let holder = event;
    for (const step of steps.slice(0, -1))
      holder = isObject(holder[step]) ? holder[step] : (holder[step] = Object.create(null) as JsonObject);
    holder[steps.at(-1)!] = value;
  }
  return event;
}

function Form({ type }: { type: EventType }) {
  const network = useNetwork();
  const catalog = useTypes();
  const zone = useZone();
  const [, setQuery] = useQueryParams();
  const mayPost = useCan("post");
  // Attributes of one name keep their value from type to type, which suits the steps of a pattern.
  const [draft, setDraft] = useState<Draft>(new Map());
  const [checked, setChecked] = useState(false);

  const time: Attribute = {
    name: "OccurrenceTime",
    type: "Date",
    description:
      network.clock === "event"
        ? "If empty, the network’s clock. A later time moves that on, for good."
        : "If empty, the time of its arrival.",
  };
  const attributes = [...type.attributes.filter((a) => !a.builtIn || (a.required && a.name !== time.name)), time];
  const { values, errors } = readDraft(attributes, draft, zone);

  const sending = useMutation({
    async mutationFn(): Promise<Sent> {
      const before = await api<Status>(networkPath(network.name, "status"));
      const clock = network.clock === "event" ? { OccurrenceTime: before.time ?? new Date().toISOString() } : undefined;
      const json = nested(type, { Name: type.name, ...clock, ...values });
      const receipt = await api<Receipt>(networkPath(network.name, "events"), { json }).catch((error) => {
        if (error instanceof ApiError && error.code === "no-event-accepted") return error.body as unknown as Receipt;
        throw error;
      });
      return { receipt, after: before.cursor };
    },
  });

  return (
    <div className="send">
      <form
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          setChecked(true);
          if (errors.size === 0) sending.mutate();
          const fields = event.currentTarget.querySelectorAll<HTMLElement>(".field .input");
          fields[attributes.findIndex(({ name }) => errors.has(name))]?.focus();
        }}
      >
        <Card
          flush
          footer={
            <>
              An empty field takes the attribute’s default.
              <Button
                className="push"
                variant="quiet"
                onClick={() => {
                  setDraft(new Map());
                  setChecked(false);
                }}
              >
                Clear
              </Button>
              <Button type="submit" variant="primary" icon={SendIcon} needs="post" busy={sending.isPending}>
                Send
              </Button>
            </>
          }
        >
          <div className="card-head">
            <Select
              aria-label="Type"
              value={type.name}
              onChange={({ target }) => {
                setQuery({ type: target.value });
                setChecked(false);
              }}
            >
              {Object.entries({ Inputs: catalog.inputs, "Derived by rules": catalog.derived }).map(([label, types]) => (
                <optgroup key={label} label={label}>
                  {types.map(({ name }) => (
                    <option key={name}>{name}</option>
                  ))}
                </optgroup>
              ))}
            </Select>
            <span className="faint clip">{type.description}</span>
          </div>
          <div className="card-body send-fields">
            {attributes.map((attribute) => (
              <AttributeField
                key={attribute.name}
                attribute={attribute}
                text={draft.get(attribute.name)}
                error={checked ? errors.get(attribute.name) : undefined}
                disabled={!mayPost}
                onChange={(text) => setDraft(new Map(draft).set(attribute.name, text))}
              />
            ))}
          </div>
        </Card>
      </form>
      <div className="stack">
        <Card title="As JSON">
          <Code>{writeJson(nested(type, catalog.masked({ Name: type.name, ...values })), 2)}</Code>
        </Card>
        <Outcome key={sending.submittedAt} sent={sending.data} error={sending.error} />
      </div>
    </div>
  );
}
