import { Lightbulb } from "lucide-react";
import { useState } from "react";
import { Button, Notice } from "../design";
import { Turn } from "./Turn";
import type { Service } from "./types";

const list = new Intl.ListFormat("en-GB");

const inWords = (advice: Record<string, string>) => list.format(Object.entries(advice).map(([dial, value]) => `${dial} to ${value}`));

export function Advice({ service: { advice = {} } }: { service: Service }) {
  // The operator accepts what they have read, even if the loop changes its mind meanwhile.
  const [read, setRead] = useState<typeof advice>();
  return (
    <>
      {Object.keys(advice).length > 0 && (
        <Notice tone="accent" icon={Lightbulb}>
          <div className="service-advice">
            <span>
              <strong>Advice:</strong> set {inWords(advice)}.
            </span>
            <Button variant="primary" needs="operate" onClick={() => setRead(advice)}>
              Accept the advice
            </Button>
          </div>
        </Notice>
      )}
      {read && (
        <Turn title="Accept the advice?" verb="Accept" set={read} done="The advice is applied" onClose={() => setRead(undefined)}>
          <p className="soft">
            This sets <strong>{inWords(read)}</strong>. A dial that you set stays held until you give it back.
          </p>
        </Turn>
      )}
    </>
  );
}
