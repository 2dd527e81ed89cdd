import { expect, test } from "./rig";
import { simulateMarket } from "./rig/market";
import { shoot } from "./rig/shoot";

test("the market", async ({ page, portent }) => {
  await simulateMarket(portent, "--duration 27m");
  for (const [name, query] of Object.entries({ market: "a=AIR1&b=OIL3", "market-leading": "graph=Leading&at=2026-03-02T08:14:00Z" })) {
    await page.goto(`/networks/market/market?${query}`);
    await expect(page.locator("canvas")).toBeVisible();
    await shoot(page, name);
  }
});

test.describe("in the demo", () => {
  test.use({ command: "demo market" });

  test("the watched symbols", async ({ page }) => {
    await page.goto("/networks/market/market?graph=Watching");
    for (const place of [0, 2]) await page.getByRole("listitem").getByRole("button", { name: "Accept" }).nth(place).click();
    await expect(page.getByRole("region", { name: "Heat map" }).getByRole("img")).toBeVisible({ timeout: 30_000 });
    await shoot(page, "market-watching");
  });
});
