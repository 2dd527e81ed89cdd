import { expect, test } from "./rig";
import { simulateMarket } from "./rig/market";

test("the slider goes back through a change of regime, and every view follows", async ({ page, portent }) => {
  await simulateMarket(portent, "--sectors 3 --sector-size 4 --loners 1 --regime 11m --duration 22m");
  await page.goto("/networks/market");
  await page.getByRole("link", { name: "Market", exact: true }).click();
  const card = (name: string) => page.getByRole("region", { name, exact: true });
  const [heatMap, history, slider] = [card("Heat map"), card("A pair’s history"), page.getByRole("slider", { name: "Time" })];

  // In the second regime the airlines move against oil.
  await expect(heatMap).toContainText("13 series in 2 groups");
  await history.getByLabel("First series").selectOption("AIR1");
  await history.getByLabel("Second series").selectOption("OIL3");
  await expect(history).toContainText("An edge joins them");
  await expect(history.getByRole("img", { name: /^AIR1 and OIL3 in \d+ windows, with an edge/ })).toBeVisible();
  await heatMap.locator(".market-outline.chosen").hover({ force: true });
  await expect(heatMap).toContainText(/AIR1 and OIL3: −0\.[5-9]/);

  await slider.fill("-44");
  await expect(slider).toHaveAttribute("aria-valuetext", "2026-03-02 08:10:45 UTC");
  await expect(heatMap).toContainText("13 series in 3 groups");
  await expect(history).toContainText("No path joins them");
  await expect(page).toHaveURL(/at=2026-03-02T08%3A10%3A45/);

  await page.getByRole("button", { name: "Leading" }).click();
  const leaders = async (count: number) => (await card("Hubs").getByRole("button").allInnerTexts()).slice(0, count).sort();
  await expect.poll(() => leaders(3)).toEqual(["AIR2", "BANK3", "OIL1"]);
  await page.reload();
  await expect(page.getByText("In the past")).toBeVisible();
  await page.getByRole("button", { name: "Latest" }).click();
  await expect.poll(() => leaders(2)).toEqual(["BANK4", "OIL2"]);
  await card("Hubs").getByRole("button", { name: "BANK4" }).click();
  await expect(history.getByLabel("First series")).toHaveValue("BANK4");

  await page.getByRole("button", { name: "Play the past" }).click();
  await expect(page.getByText("In the past")).toBeVisible();
  await slider.press("End");
  await expect(page.getByRole("button", { name: "Play the past" })).toBeVisible();
});
