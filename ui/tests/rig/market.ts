import { execFileSync } from "node:child_process";
import { binary } from "./build";
import { readText, type Portent } from "./portent";

/** Runs the shipped rules on a simulation that begins at 08:00 UTC. The clock then stands still. */
export async function simulateMarket(portent: Portent, flags: string) {
  await portent.deploy("market", readText("rules/market.json").replace(`"clock": "event"`, `"clock": "event", "idle": 0`));
  await sendMarket(portent, flags);
}

export async function sendMarket(portent: Portent, flags: string) {
  const ticks = execFileSync(binary, ["simulate", "market", ...flags.split(" ")], { maxBuffer: 1 << 28, stdio: "pipe" });
  const lines = ticks.toString().trimEnd().split("\n");
  for (let at = 0; at < lines.length; at += 20_000) await portent.send("market", lines.slice(at, at + 20_000));
}
