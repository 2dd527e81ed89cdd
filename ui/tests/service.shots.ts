import { spawn } from "node:child_process";
import { expect, test } from "./rig";
import { binary } from "./rig/build";
import { orders } from "./rig/orders";
import { partsOf, ticks } from "./rig/service";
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
  const flags = `--server ${portent.url} --network ticks --loners 4000 --chatter 0`.split(" ");
  const simulator = spawn(binary, ["simulate", "market", ...flags], { stdio: "inherit" });
  page.on("close", () => simulator.kill());
  await patiently(entries.filter({ hasText: "Action" }).first()).toBeVisible();
  await page.getByRole("heading", { name: "Service" }).scrollIntoViewIfNeeded();
  await shoot(page, "service-surge");
  await patiently(entries.filter({ hasText: "Recovery" }).first()).toBeVisible();
  await shoot(page, "service");
  await page.getByRole("region", { name: "Pairs" }).scrollIntoViewIfNeeded();
  await shoot(page, "service-rule");
  await page.goto("/networks/orders/service");
  await expect(page.locator("canvas").first()).toBeVisible();
  await shoot(page, "service-undeclared");
});
