import { expect, test } from "./rig";
import { shoot } from "./rig/shoot";

test.use({ command: "demo traffic" });

test("a replay", async ({ page }) => {
  await page.goto("/networks/traffic/alerts?every=300000&speed=600");
  await page.getByRole("slider").press("PageDown");
  await page.getByRole("slider").press("PageDown");
  await page.getByRole("button", { name: "Play" }).click();
  await expect(page.getByText("left out")).toBeVisible();
  await page.getByRole("button", { name: "Pause" }).click();
  await shoot(page, "replay-feed");

  await page.goto("/networks/traffic/traffic");
  await page.getByRole("slider").press("PageDown");
  await shoot(page, "replay-traffic");
});
