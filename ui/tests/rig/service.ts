import { spawn } from "node:child_process";
import type { Page } from "@playwright/test";
import { binary } from "./build";
import type { Portent } from "./portent";

/** A network that holds ticks for a Correlation rule, and picks out the dear ones. */
export const ticks = (service: object, parameters: object = { window: "8s", slide: "1s" }) => ({
  epn: {
    name: "ticks",
    time: { clock: "event", idle: 0 },
    service,
    events: [
      {
        name: "Tick",
        attributes: [
          { name: "symbol", type: "String" },
          { name: "price", type: "Double" },
        ],
      },
      { name: "Pair", attributes: [{ name: "value", type: "Double" }] },
      { name: "Dear", attributes: [{ name: "symbol", type: "String" }] },
    ],
    epas: [
      {
        name: "Pairs",
        epaType: "Correlation",
        implementation: "portable",
        inputEvents: [{ name: "Tick", series: "Tick.symbol", expression: "Tick.price" }],
        parameters: { measure: "hayashi-yoshida", top: 3, ...parameters },
        derivedEvents: [{ name: "Pair", expressions: { value: "pair.value" } }],
      },
      {
        name: "VeryDear",
        epaType: "Basic",
        inputEvents: [{ name: "Tick", filterExpression: "Tick.price > 1000000" }],
        derivedEvents: [{ name: "Dear", expressions: { symbol: "Tick.symbol" } }],
      },
    ],
  },
});

/** Posts ticks in real time, 5 a second for each symbol, until the function that it returns is called. */
export function feed(portent: Portent, symbols: number) {
  const flags = ["--server", portent.url, "--network", "ticks", "--sectors", "1", "--sector-size", "2", "--loners", String(symbols - 2)];
  const child = spawn(binary, ["simulate", "market", ...flags], { stdio: "ignore", env: { PORTENT_TOKEN: portent.adminToken } });
  return () => void child.kill();
}

export const partsOf = (page: Page) => ({
  level: (name: string) => page.getByRole("list", { name: "Levels" }).getByRole("listitem", { name }),
  dial: (name: string) => page.getByRole("region", { name: "Dials" }).getByRole("row", { name }),
  entries: page.getByRole("region", { name: "Timeline" }).getByRole("listitem"),
  chart: (name: string) => page.getByRole("region", { name: "Measurements" }).getByRole("figure", { name }).getByRole("img", { name }),
  dialog: page.getByRole("dialog"),
});
