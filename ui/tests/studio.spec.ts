import { downloaded, expect, expectAccessible, readText, signIn, test } from "./rig";
import { button, cardNumber, cards, editorOf, payment, replace, selection, studio, tab } from "./rig/studio";

const history = [
  payment(0, 1, 900),
  payment(1, 1, 900),
  payment(20, 2, 600),
  payment(21, 2, 600),
  payment(40, 3, 9500),
  payment(60, 4, 700),
];

test.beforeEach(async ({ portent }) => {
  await portent.deploy("cards", cards);
  await portent.send("cards", history);
});

test("from an alert to its threshold, a backtest, a warm deploy and the new alerts", async ({ page, portent }) => {
  await page.goto("/networks/cards/alerts/1");
  await page.locator('a[href$="studio?rule=RapidSpending"]').click();
  await expect.poll(() => selection(page)).toBe("RapidSpending");
  const threshold = page.getByRole("textbox", { name: "total >" });
  await threshold.fill("1k");
  await expect(page.getByText("Type a number")).toBeVisible();
  await expect(editorOf(page)).toContainText("total > 1500");
  await page.getByRole("textbox", { name: "Type a number" }).fill("1000");
  await expect(editorOf(page)).toContainText("total > 1000");

  await button(page, "See what it would have done").click();
  const row = page.getByRole("table", { name: "By rule" }).getByRole("row", { name: "RapidSpending" });
  await expect(row.getByRole("cell")).toHaveText(["RapidSpending", "2", "3", "+1", "0", "0"]);
  await expect(page.getByRole("list", { name: "Examples" })).toContainText(/Gained.*card ••••0002 total 1200/);
  await expect(page.getByText(/Against version 1.*2026-03-01 12:00:00 to 2026-03-01 13:00:00/)).toBeVisible();
  await expect(page.getByRole("img", { name: /Alerts gained/ }).locator("canvas")).toBeVisible();
  await expectAccessible(page);

  await button(page, "Deploy").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("row")).toHaveText([/RapidSpending.*Will be caught up.*covers its windows/, /HugePayment.*Kept/]);
  await page.getByLabel("Comment").fill("lower the bar");
  await expectAccessible(page);
  await button(page, "Deploy as version 2").click();
  await expect(dialog).toContainText("Version 2 is deployed");
  await expect(dialog.getByRole("row").first()).toContainText(/Caught up.*That covers its windows/);
  await expect(page.getByText("Draft, not deployed")).toHaveCount(0);
  await expect(page.getByText("changed since this backtest")).toHaveText("The deployed rules have changed since this backtest.");

  await dialog.getByRole("link", { name: "Watch the alerts" }).click();
  // Only a rule that was caught up knows of this card's 700.
  await portent.send("cards", [payment(61, 4, 411)]);
  await expect(page.getByRole("row", { name: /total 1111/ })).toBeVisible();
});

test("an alert that only comes sooner is moved, and neither gained nor lost", async ({ page, portent }) => {
  await portent.deploy("cards", cards.replace('"assertion"', '"suppress": "1h", "assertion"'));
  await page.goto(`${studio}/backtest`);
  await replace(page, "1500", "800");
  await button(page, "Run").click();
  const table = page.getByRole("table", { name: "By rule" });
  await expect(table.getByRole("columnheader")).toHaveText(["Rule", "Now", "Draft", "Gained", "Lost", "Moved"]);
  await expect(table.getByRole("row", { name: "RapidSpending" }).getByRole("cell")).toHaveText(["RapidSpending", "2", "3", "+1", "0", "1"]);
  await replace(page, "800", "850");
  await expect(page.getByText("The draft has changed since this backtest")).toBeVisible();
});

test("why a key did not fire, with the key kept out of sight", async ({ page }) => {
  const urls: string[] = [];
  page.on("request", (request) => urls.push(request.url()));
  await page.goto(`${studio}/why`);
  await page.getByLabel("card", { exact: true }).fill(cardNumber(4));
  await expect(page.getByLabel("card", { exact: true })).toHaveCSS("-webkit-text-security", "disc");
  await button(page, "Explain").click();
  await expect(page.getByRole("list", { name: "What RapidSpending did" })).toContainText(/total > 1500.*700/);
  await expect(page.getByRole("list", { name: "Open now" })).toContainText("RapidSpending");
  await expect(page.getByRole("main")).toContainText("••••0004");
  await expect(page.getByRole("main")).not.toContainText(cardNumber(4));
  const kept = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, window.history.state]));
  expect([page.url(), kept, ...urls].join()).not.toContain(cardNumber(4));

  await page
    .getByRole("button", { name: /^Rapid \d/ })
    .last()
    .click();
  await page.reload();
  await expect(page.getByRole("list", { name: "What RapidSpending did" })).toContainText("••••0001");
});

test("any two versions compare, and one is rolled back to", async ({ page, portent }) => {
  await portent.call("PUT /networks/cards?comment=<b>stricter</b>", cards.replace("1500", "2500"));
  await portent.deploy("cards", cards.replace("1500", "2500").replace("9000", "8000"));
  await page.goto(`${studio}/versions`);
  await expect(page.getByRole("button", { name: /^Version 2/ })).toContainText("<b>stricter</b>");
  await expect(page.locator(".studio-diff-added")).toHaveText([/amount > 8000/]);
  await page.getByLabel("Compare from").selectOption("1");
  await expect(page.locator(".studio-diff-removed")).toHaveText([/total > 1500/, /amount > 9000/]);
  await expect(page.locator(".studio-diff-heading")).toHaveText(["epas › RapidSpending", "epas › HugePayment"]);

  await button(page, "Roll back to version 1").click();
  await expect(page.getByRole("dialog").getByRole("row")).toHaveCount(2);
  await button(page, "Roll back as version 4").click();
  await button(page, "Done").click();
  await expect(page.getByRole("button", { name: /^Version 4/ })).toContainText(/Deployed.*back to version 1/);
  await tab(page, "Edit").click();
  await expect(editorOf(page)).toContainText("total > 1500");
});

test("a deploy by someone else is shown, and never overwritten", async ({ page, portent, watch }) => {
  watch.allow(/status of 412/);
  await page.goto(studio);
  await replace(page, "1500", "1000");
  await button(page, "Deploy").click();
  await expect(page.getByRole("dialog").getByRole("row")).toHaveCount(2);
  await portent.call("PUT /networks/cards?comment=theirs", cards.replace("9000", "8000"));
  await button(page, "Deploy as version 2").click();
  await expect(page.getByRole("alert")).toContainText("Someone else has just deployed version 2");
  await button(page, "Cancel").click();

  await page.reload();
  await expect(page.getByText(/deployed version 2 while you were editing: “theirs”/)).toBeVisible();
  await expect(button(page, "Deploy")).toBeDisabled();
  await button(page, "Review").click();
  await expect(page.getByRole("group", { name: "Their change" })).toContainText("amount > 8000");
  await button(page, "Keep both").click();
  expect(await downloaded(button(page, "Download the source"))).toBe(cards.replace("1500", "1000").replace("9000", "8000"));
  await expect(button(page, "Deploy")).toBeEnabled();

  await portent.deploy("cards", cards.replace("1500", "1700"));
  await button(page, "Review").click();
  await expect(page.getByText("You both changed the same lines")).toBeVisible();
  await expect(button(page, "Keep both")).toHaveCount(0);
  await button(page, "Discard my draft").click();
  await expect(editorOf(page)).toContainText("total > 1700");
});

test("a shipped network comes with its tests", async ({ page, portent }) => {
  await portent.deploy("fraud", readText("rules/fraud.json"));
  await page.goto("/networks/fraud/studio/tests");
  await expect.poll(() => downloaded(button(page, "Download the tests"))).toBe(readText("rules/fraud.tests"));
  await button(page, "Run the tests").click();
  await expect(page.getByText(/^\d+ cases passed/)).toBeVisible();
});

test.describe("with tokens", () => {
  test.use({ tokens: true });

  test("a viewer reads and asks, but cannot edit, deploy or roll back", async ({ page, portent }) => {
    await portent.deploy("cards", cards.replace("1500", "2500"));
    await page.goto(`${studio}?rule=RapidSpending`);
    await signIn(page, await portent.token("reader", "viewer"));
    await expect(page.getByRole("textbox", { name: "total >" })).toBeDisabled();
    await editorOf(page).pressSequentially("xyz");
    await expect(editorOf(page)).toContainText('"RapidSpending"');
    await expect(editorOf(page)).not.toContainText("xyz");
    await expect(button(page, "Deploy")).toBeDisabled();
    await expect(button(page, "Deploy")).toHaveAttribute("title", /needs the role operator/);
    await tab(page, "Tests").click();
    await expect(button(page, "Run the tests")).toBeDisabled();
    await tab(page, "Backtest").click();
    await expect(button(page, "Run")).toBeDisabled();
    await tab(page, "Why no alert?").click();
    await page
      .getByRole("button", { name: /^Rapid \d/ })
      .first()
      .click();
    await expect(page.getByRole("list", { name: "What RapidSpending did" })).toBeVisible();
    await tab(page, "Versions").click();
    await expect(page.locator(".studio-diff-added")).toContainText("2500");
    await expect(button(page, "Roll back to version 1")).toBeDisabled();
  });
});
