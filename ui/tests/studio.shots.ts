import { execFileSync } from "node:child_process";
import { expect, readText, test } from "./rig";
import { binary } from "./rig/build";
import { shoot } from "./rig/shoot";
import { button, replace, tab } from "./rig/studio";

test("the rule studio", async ({ page, portent, watch }) => {
  watch.allow(/status of 422/);
  const rules = readText("rules/fraud.json").replace('"name": "fraud",', '"name": "fraud",\n    "time": {"clock": "event"},');
  const payments = execFileSync(binary, ["simulate", "fraud", "--duration", "1h", "--rate", "2", "--cards", "1500"], {
    maxBuffer: 1 << 28,
  });
  await portent.deploy("fraud", rules);
  await portent.send("fraud", [String(payments)]);

  await page.goto("/studio");
  await expect(button(page, "Use this recipe").first()).toBeVisible();
  await shoot(page, "studio-start");

  await page.goto("/networks/fraud/studio");
  await expect(page.getByText("No problems")).toBeVisible();
  await shoot(page, "studio-plain");
  await page.getByLabel("Go to a rule").selectOption("BurstNearExpiry");
  await page.getByRole("textbox", { name: "Payments >=" }).fill("3");
  await expect(page.getByText("No problems")).toBeVisible();
  await shoot(page, "studio-edit");

  await replace(page, "Payments >= 3", "Paymnts >= 3 and ");
  await page.keyboard.type("Geogr");
  await expect(page.getByText(/^\d errors?$/)).toBeVisible();
  await shoot(page, "studio-error");
  await replace(page, "Paymnts >= 3 and Geogr", "Payments >= 3");

  await button(page, "See what it would have done").click();
  await expect(page.locator(".studio-backtest canvas")).toBeVisible();
  await shoot(page, "studio-backtest");

  await tab(page, "Tests").click();
  await button(page, "Run the tests").click();
  await expect(page.getByText(/cases failed/)).toBeVisible();
  await shoot(page, "studio-tests");

  await button(page, "Recipes").click();
  await shoot(page, "studio-recipes");
  await page.keyboard.press("Escape");

  await portent.call("PUT /networks/fraud?comment=Ask%20for%20five%20rising%20steps", rules.replace('"trendN": 4', '"trendN": 5'));
  await expect(button(page, "Review")).toBeVisible();
  await tab(page, "Edit").click();
  await shoot(page, "studio-behind");
  await button(page, "Review").click();
  await shoot(page, "studio-conflict");
  await button(page, "Keep both").click();

  await button(page, "Deploy").click();
  await page.getByLabel("Comment").fill("Catch a drained card two payments sooner");
  await expect(page.getByRole("dialog").getByRole("table")).toBeVisible();
  await shoot(page, "studio-deploy");
  await button(page, "Deploy as version 3").click();
  await expect(button(page, "Done")).toBeVisible();
  await shoot(page, "studio-deployed");
  await button(page, "Done").click();

  await tab(page, "Versions").click();
  await page.getByLabel("Compare from").selectOption("1");
  await expect(page.locator(".studio-diff-added")).toHaveCount(2);
  await shoot(page, "studio-versions");

  await tab(page, "Why no alert?").click();
  await page.locator(".studio-recent").getByRole("button").first().click();
  await expect(page.getByText("Open now for this key")).toBeVisible();
  await shoot(page, "studio-why");
});
