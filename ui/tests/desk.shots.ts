import { execFileSync } from "node:child_process";
import { expect, signIn, test } from "./rig";
import { binary } from "./rig/build";
import { desk, fraudRules } from "./rig/desk";
import { shoot } from "./rig/shoot";

test.use({ tokens: true });

interface Row {
  id: number;
  certainty: number;
  patterns: string[];
}

test("the fraud desk", async ({ page, portent }) => {
  await portent.deploy("fraud", fraudRules());
  const names = ["day-shift", "night-shift", "team-lead"];
  const tokens = await Promise.all(names.map((name) => portent.token(name, "operator")));
  await page.goto(desk);
  await signIn(page, tokens[0]!);
  await expect(page.getByText("No case is open")).toBeVisible();
  await shoot(page, "desk-empty");

  const payments = execFileSync(binary, ["simulate", "fraud", "--duration", "3h"], { encoding: "utf8", maxBuffer: 1 << 28 })
    .trim()
    .split("\n");
  for (let sent = 0; sent < payments.length; sent += 20_000) await portent.send("fraud", payments.slice(sent, sent + 20_000));
  await portent.call(`GET ${desk}?settle`);
  const { cases } = await portent.call<{ cases: Row[] }>("GET /networks/fraud/cases?sort=opened&order=asc");
  for (const { id, certainty } of cases) {
    const verdict = certainty * 10 > 5 + (id % 4) ? "fraud" : "genuine";
    const act = id < cases.length * 0.6 ? verdict : id % 7 === 0 ? "claim" : id % 17 === 0 ? "escalate" : undefined;
    const as = { Authorization: `Bearer ${tokens[id % 3]}` };
    if (act) await portent.call(`POST /networks/fraud/cases/${id}/acts`, { act, version: 1, note: "Rang the holder." }, as);
  }

  await page.reload();
  await expect(page.getByRole("grid")).toBeVisible();
  await shoot(page, "desk-queue");
  for (const [name, pattern] of [
    ["expiry", "SuddenCardUseNearExpirationDate"],
    ["places", "TransactionsInFarAwayPlaces"],
    ["steps", "IncreasingAmounts"],
  ]) {
    await page.goto(`${desk}?show=new&pattern=${pattern}`);
    await page.getByRole("button", { name: "Next case" }).click();
    await expect(page.getByRole("heading", { name: "Evidence" })).toBeVisible();
    if (name === "steps") {
      await page.getByRole("button", { name: "Claim" }).click();
      await expect(page.getByRole("button", { name: "Release" })).toBeVisible();
      await page.getByLabel("Note", { exact: true }).fill("The holder does not know these payments, and still has the card.");
      await page.getByRole("button", { name: "Add note" }).click();
      await expect(page.getByText("added a note")).toBeVisible();
      await page.reload();
      await expect(page.getByText("added a note")).toBeVisible();
    }
    await shoot(page, `desk-case-${name}`);
  }
  await page.keyboard.press("f");
  await shoot(page, "desk-verdict");

  await page.goto(`${desk}/patterns?threshold=0.65`);
  await expect(page.locator("canvas")).toBeVisible();
  await shoot(page, "desk-patterns");
  await page.goto(`${desk}/overview`);
  await expect(page.locator("canvas")).toBeVisible();
  await shoot(page, "desk-supervisor");
});
