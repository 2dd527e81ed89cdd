import type { Page } from "@playwright/test";

/** A network that holds ticks for a Correlation rule, and picks out the dear ones. */
export const ticks = (service: object) => ({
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
        parameters: { measure: "hayashi-yoshida", window: "8s", slide: "1s", top: 3 },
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

export const partsOf = (page: Page) => ({
  level: (name: string) => page.getByRole("list", { name: "Levels" }).getByRole("listitem", { name }),
  dial: (name: string) => page.getByRole("region", { name: "Dials" }).getByRole("row", { name }),
  entries: page.getByRole("region", { name: "Timeline" }).getByRole("listitem"),
  chart: (name: string) => page.getByRole("region", { name: "Measurements" }).getByRole("figure", { name }).getByRole("img", { name }),
  dialog: page.getByRole("dialog"),
});
