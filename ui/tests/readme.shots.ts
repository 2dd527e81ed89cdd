import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./rig";
import { repository } from "./rig/build";

test.use({ command: "demo fraud", viewport: { width: 1440, height: 1000 }, colorScheme: "light" });

test("the README's picture", async ({ page }) => {
  await page.goto("/networks/fraud/desk?pattern=IncreasingAmounts");
  await page.getByRole("button", { name: "Next case" }).click();
  await expect(page.getByRole("list", { name: "Amounts" })).toBeVisible();
  await page.mouse.move(0, 0);
  await page.evaluate(() => document.fonts.ready);
  const path = join(repository, "docs/screenshot.png");
  await page.screenshot({ path, animations: "disabled" });
  expect(statSync(path).size).toBeLessThan(250_000);
});
