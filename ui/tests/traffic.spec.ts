import type { Page } from "@playwright/test";
import { connectionErrors, expect, expectAccessible, signIn } from "./rig";
import { test } from "./rig/traffic";

test.use({ tokens: true });

const eybens = "/networks/traffic/traffic/ramps/eybens";
const stat = async (page: Page, label: string) =>
  Number(
    (
      await page
        .locator(".stat", { has: page.getByText(label, { exact: true }) })
        .locator(".stat-value")
        .innerText()
    ).replace(/\D/g, "") || NaN,
  );

async function startOverride(page: Page, most: string, reason: string) {
  await page.getByRole("button", { name: "Override" }).click();
  await page.getByLabel("At most").fill(most);
  await page.getByLabel("Reason").fill(reason);
}

test("an operator limits a ramp, the road obeys, and the limit survives a restart", async ({ page, portent, newPage, watch }) => {
  watch.allow(connectionErrors);
  watch.allow(/status of 409/);
  const other = await newPage();
  for (const [name, browser] of Object.entries({ ada: page, ben: other })) {
    await browser.goto(eybens);
    await signIn(browser, await portent.token(name, "operator"));
  }
  await expect.poll(() => stat(page, "Measured flow")).toBeGreaterThan(150);

  await startOverride(other, "900", "too late");
  await startOverride(page, "2000", "<b>road works</b>");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(page.getByRole("alert")).toHaveText("Give a number from 0 to 1,800.");
  await page.getByRole("button", { name: "Seconds of green" }).click();
  await page.getByLabel("At most").fill("2");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Apply" }).click();
  const limit = "At most 60 veh/h (2 s green) — ada: <b>road works</b>";
  await expect(page.getByText(limit)).toBeVisible();
  await other.getByRole("button", { name: "Apply" }).click();
  await expect(other.getByRole("alert")).toContainText("ada has acted on this meanwhile");
  await other.close();
  await expect.poll(() => stat(page, "Measured flow")).toBeLessThan(100);

  await portent.stop("SIGKILL");
  await portent.start();
  await page.reload();
  await expect(page.getByText(limit)).toBeVisible();

  // The limit goes on working: the queue fills the ramp.
  await page.getByRole("link", { name: /^Problems/ }).click();
  await page.getByRole("link", { name: "Overflow from a limit" }).first().click();
  await page.getByLabel("Note", { exact: true }).fill("the works end at noon");
  await page.getByRole("button", { name: "Acknowledge", exact: true }).click();
  await expect(page.getByText("ada acknowledged it. the works end at noon")).toBeVisible();

  await page.getByRole("button", { name: "All automatic" }).click();
  await page.getByLabel("Reason").fill("done");
  await page.getByRole("button", { name: "Return to automatic" }).click();
  await page.getByRole("link", { name: "Corridor" }).click();
  await page
    .getByRole("region", { name: "Corridor" })
    .getByRole("link", { name: /^eybens/ })
    .click();
  await expect(page.getByText("Automatic, with no limits")).toBeVisible();
  const { acts } = await portent.call<{ acts: { action: string; actor: string; detail: string }[] }>(
    "GET /audit?network=traffic&limit=10000",
  );
  expect(acts.filter(({ action }) => action === "command").map(({ actor, detail }) => `${actor} ${detail.split(" ")[0]}`)).toEqual([
    "ada setMeteringRateLimits",
    "ada NoteProblem",
    "ada setMeteringRateLimits",
  ]);
});

test("a viewer sees the road, an injected incident and a dead loop, and cannot act", async ({ page, portent }) => {
  await page.goto("/networks/traffic");
  await signIn(page, await portent.token("eve", "viewer"));
  await page.getByRole("link", { name: "Traffic", exact: true }).click();
  await expect(page.getByRole("img", { name: /^km 2, loop m02: \d+ km\/h/ })).toBeVisible();
  await page.getByRole("img", { name: /^The speed along the road/ }).hover();
  await expect(page.getByText(/km \d\.\d, loop m\d\d/)).toBeVisible();
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(page.getByText("Replay", { exact: true })).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Go live" }).click();

  await page.getByRole("link", { name: "Results" }).click();
  await expect(page.getByRole("button", { name: "Inject an incident" })).toHaveAttribute("aria-disabled", "true");
  await portent.call("POST /networks/traffic/commands", { event: { Name: "OrderIncident", minutes: 15 } });
  await expect(page.getByText(/injected an incident of 15 minutes/)).toBeVisible();

  await portent.send("traffic", [{ Name: "AverageDensityAndSpeedPerLocation", sensorId: "m13", average_flow: 5, average_occupancy: 7 }]);
  await page.getByRole("link", { name: /^Detectors/ }).click();
  await expect(page.getByRole("columnheader", { name: "Fault reported" })).toBeVisible();
  await expect(page.getByRole("row").nth(1)).toContainText(/m13.*implausible.*eybens/);
});
