import { expect, test } from "./rig";
import { orders } from "./rig/orders";
import { feed, partsOf, ticks } from "./rig/service";
import { shoot } from "./rig/shoot";

const actions = [
  { action: "implementation", rule: "Pairs", choices: ["portable", "simd"] },
  { action: "parameter", rule: "Pairs", parameter: "slide", bound: "4s" },
  { action: "shed", event: "Tick", by: "key", key: "Tick.symbol" },
];

test("the service screen through a surge", async ({ page, portent }) => {
  const { entries } = partsOf(page);
  const patiently = expect.configure({ timeout: 180_000 });
  await portent.deploy("orders", orders);
  await portent.deploy("ticks", ticks({ latency: "100ms", lag: "3s", completeness: 0.3, memory: "64MB", actions }));
  await page.goto("/networks/ticks/service?last=2m&rule=Pairs");
  const stop = feed(portent, 3000);
  await patiently(entries.filter({ hasText: "Action" }).first()).toBeVisible();
  await page.getByRole("heading", { name: "Service" }).scrollIntoViewIfNeeded();
  await shoot(page, "service-surge");
  await patiently(entries.filter({ hasText: "Recovery" }).first()).toBeVisible();
  await shoot(page, "service");
  await page.getByRole("region", { name: "Pairs" }).scrollIntoViewIfNeeded();
  await shoot(page, "service-rule");
  stop();
  await page.goto("/networks/orders/service");
  await expect(page.locator("canvas").first()).toBeVisible();
  await shoot(page, "service-undeclared");
});
