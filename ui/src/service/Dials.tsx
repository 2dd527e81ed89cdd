import { Bot, Hand, Undo2 } from "lucide-react";
import { useState } from "react";
import { Badge, Button, Card, Field, Notice, Select } from "../design";
import { Turn } from "./Turn";
import type { Dial, Service } from "./types";

const harms: Partial<Record<Dial["action"], string>> = {
  parameter: "This changes what the rule derives.",
  shed: "Shed events are lost to the rules, and the results that they touch are marked as incomplete.",
};

const spread = (values: string[]) => (values.length > 5 ? `${values[0]} to ${values.at(-1)}` : values.join(", "));

const loopsFirst = (a: Dial, b: Dial) => Number(b.automatic) - Number(a.automatic);

export function Dials({ service: { dials, mode } }: { service: Service }) {
  const [asked, setAsked] = useState<{ dial: Dial; to: "set" | "release" }>();
  const close = () => setAsked(undefined);
  function release(dial: Dial, button: HTMLElement) {
    // This button is gone once the dial is given back, so the dialog returns the focus to its neighbour.
    (button.nextElementSibling as HTMLElement).focus();
    setAsked({ dial, to: "release" });
  }
  if (dials.length === 0) return null;
  return (
    <Card title="Dials" flush className="service-dials">
      <div>
        <table className="table">
          <thead>
            <tr>
              <th>Dial</th>
              <th>Now</th>
              <th>Values</th>
              <th>Turned by</th>
              <th>
                <span className="unseen">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {dials.toSorted(loopsFirst).map((dial) => (
              <tr key={dial.name}>
                <th scope="row">{dial.name}</th>
                <td>
                  <strong className="number">{dial.value}</strong>
                  {dial.value !== dial.usual && <span className="faint"> usually {dial.usual}</span>}
                </td>
                <td className="soft">{spread(dial.values)}</td>
                <td>
                  {dial.held ? (
                    <Badge tone="warn" icon={Hand}>
                      Held by hand
                    </Badge>
                  ) : dial.automatic ? (
                    <Badge tone="accent" icon={Bot}>
                      {mode === "advise" ? "Hand, on advice" : "The loop"}
                    </Badge>
                  ) : (
                    <Badge>Hand only</Badge>
                  )}
                </td>
                <td>
                  <div className="row">
                    {dial.held && (
                      <Button icon={Undo2} needs="operate" onClick={(event) => release(dial, event.currentTarget)}>
                        {dial.automatic ? "Give back" : "Reset"}
                        <span className="unseen"> {dial.name}</span>
                      </Button>
                    )}
                    <Button needs="operate" onClick={() => setAsked({ dial, to: "set" })}>
                      Set<span className="unseen"> {dial.name}</span>
                    </Button>
                  </div>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {asked?.to === "set" && <Hold dial={asked.dial} onClose={close} />}
      {asked?.to === "release" && <Release dial={asked.dial} onClose={close} />}
    </Card>
  );
}

interface Asking {
  dial: Dial;
  onClose: () => void;
}

function Hold({ dial, onClose }: Asking) {
  const [value, setValue] = useState(dial.value);
  const harm = value !== dial.usual && harms[dial.action];
  return (
    <Turn
      title={`Set ${dial.name}`}
      verb={value === dial.value ? "Hold" : "Set and hold"}
      set={{ [dial.name]: value }}
      done={`Holding ${dial.name} at ${value}`}
      onClose={onClose}
    >
      <Field label="Value" hint={dial.automatic ? "The loop leaves this dial alone until you give it back." : undefined}>
        {(wiring) => (
          <Select {...wiring} value={value} onChange={(event) => setValue(event.target.value)}>
            {dial.values.map((choice) => (
              <option key={choice} value={choice}>
                {choice === dial.usual ? `${choice} (usual)` : choice}
              </option>
            ))}
          </Select>
        )}
      </Field>
      {harm && <Notice tone="warn">{harm}</Notice>}
    </Turn>
  );
}

const Release = ({ dial, onClose }: Asking) => (
  <Turn
    title={dial.automatic ? `Give ${dial.name} back to the loop?` : `Reset ${dial.name}?`}
    verb={dial.automatic ? "Give back" : "Reset"}
    set={{ [dial.name]: null }}
    done={dial.automatic ? `The loop has ${dial.name} again` : `Reset ${dial.name} to ${dial.usual}`}
    onClose={onClose}
  >
    <p className="soft">
      It returns to its usual value, <strong>{dial.usual}</strong>, at once.
    </p>
  </Turn>
);
