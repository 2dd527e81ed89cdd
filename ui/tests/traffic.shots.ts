import { expect, test } from "./rig";
import { shoot } from "./rig/shoot";

test.use({ command: "demo traffic" });

test("the road", async ({ page }) => {
  for (const path of ["", "ramps/eybens", "detectors", "results", "problems"]) {
    await page.goto(`/networks/traffic/traffic/${path}`);
    await expect(page.locator(["detectors", "problems"].includes(path) ? "table" : "canvas").first()).toBeVisible();
    if (path === "problems") await page.getByRole("row").getByRole("link").first().click();
    await shoot(page, `traffic-${path.split("/")[0] || "corridor"}`);
  }
  await page.goto("/networks/traffic/traffic/ramps/eybens");
  await page.getByRole("button", { name: "Override" }).click();
  await shoot(page, "traffic-override");
});
