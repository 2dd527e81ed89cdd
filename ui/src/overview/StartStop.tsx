import { useMutation } from "@tanstack/react-query";
import { CircleStop, Play } from "lucide-react";
import { useState } from "react";
import { api, messageOf, queries } from "../api/client";
import { useNetwork } from "../api/networks";
import { Button, Dialog, Notice, toast } from "../design";
import { networkPath } from "../lib/location";

export function StartStop() {
  const { name, state } = useNetwork();
  const [asking, setAsking] = useState(false);
  const command = useMutation({
    mutationFn: (verb: "start" | "stop") => api(networkPath(name, verb), { method: "POST" }),
    onSuccess: () => queries.invalidateQueries({ queryKey: ["/networks"] }).then(() => setAsking(false)),
    onError: (error, verb) => verb === "start" && toast(messageOf(error), "bad"),
  });
  if (state !== "running") {
    return (
      <Button
        variant="primary"
        icon={Play}
        needs="operate"
        busy={command.isPending || state === "moving"}
        onClick={() => command.mutate("start")}
      >
        Start
      </Button>
    );
  }
  return (
    <>
      <Button variant="quiet" icon={CircleStop} needs="operate" onClick={() => setAsking(true)}>
        Stop
      </Button>
      {asking && (
        <Dialog
          title={`Stop ${name}?`}
          onClose={() => setAsking(false)}
          actions={
            <>
              <Button onClick={() => setAsking(false)}>Keep it running</Button>
              <Button variant="danger" busy={command.isPending} onClick={() => command.mutate("stop")}>
                Stop and drop the windows
              </Button>
            </>
          }
        >
          <p className="soft">
            All its open windows are dropped, and it refuses events until it is started again. Its rules and its derived events stay.
          </p>
          {command.error && <Notice tone="bad">{messageOf(command.error)}</Notice>}
        </Dialog>
      )}
    </>
  );
}
