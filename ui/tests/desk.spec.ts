import type { Page } from "@playwright/test";
import { connectionErrors, downloaded, expect, expectAccessible, signIn, test, type Portent } from "./rig";
import { caseMaker, desk, fraudRules, payer, sendToDesk } from "./rig/desk";

const [rising, copied, expiring] = ["4111111111111111", "5555555555554444", "4000056655665556"];
const markup = `<img src=x onerror="console.error('ran')"><b>till</b>`;

/** Case 1 has rising amounts, case 2 two countries, and case 3 a card about to expire. They rank in that order. */
async function openThreeCases(portent: Portent) {
  const pay = payer(20_000);
  await portent.deploy("fraud", fraudRules());
  await sendToDesk(portent, [
    pay(rising, 12, 49, { is_cnp: 1, cvv_validation: 1, transaction_id: "9007199254740993" }),
    ...[10, 50, 200, 900].map((amount) => pay(rising, amount, 49, { terminal_id: markup })),
    pay(copied, 30, 49, { terminal_id: markup }),
    pay(copied, 400, 999),
    ...[9, 8, 7, 6, 5].map((amount) => pay(expiring, amount, 33, { card_exp_date: "2026-03-04T00:00:00Z" })),
  ]);
}

async function enter(page: Page, portent: Portent, name: string, role: string, path: string) {
  await page.goto(path);
  await signIn(page, await portent.token(name, role));
}

const rows = (page: Page) => page.getByRole("grid").getByRole("row");
const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });
const heading = (page: Page, name: string) => page.getByRole("heading", { name, exact: true });

test.describe("with tokens", () => {
  test.use({ tokens: true });

  test("a case is claimed and closed by keyboard, and is still closed after a kill", async ({ page, portent, watch }) => {
    watch.allow(connectionErrors);
    await openThreeCases(portent);
    await enter(page, portent, "ann", "operator", desk);
    await expect(rows(page).nth(1)).toContainText(/•••• 1111 #1.*€1,160\.00.*Rising amounts.*Germany.*New/);
    await page.keyboard.press("n");
    await expect(heading(page, "Case 1")).toBeVisible();
    await page.keyboard.press("c");
    await expect(button(page, "Release")).toBeVisible();
    await page.keyboard.press("f");
    await page.getByLabel("Reason").fill("The holder denies it");
    await expectAccessible(page);
    await page.keyboard.press("Enter");
    await expect(page.getByText("ann closed the case as fraud")).toBeVisible();
    for (const next of ["Case 2", "Case 3"]) {
      await page.keyboard.press("n");
      await expect(heading(page, next)).toBeVisible();
    }

    await portent.stop("SIGKILL");
    await portent.start();
    await page.goto(`${desk}?show=closed`);
    await expect(rows(page)).toHaveText([/Card/, /#1.*Fraud.*ann/]);
    await rows(page).nth(1).click();
    await expect(page.getByText("The holder denies it")).toBeVisible();
    await page.keyboard.press("q");
    await expect(page).toHaveURL(/show=closed$/);

    await page.getByRole("link", { name: "Patterns" }).click();
    await expect(page.getByRole("row", { name: /Rising amounts/ })).toContainText("100%€1,160.00");
    await page.getByLabel("Least certainty").fill("0.9");
    await expect(page.getByText("spared 0 false alarms and missed 1 case of fraud worth €1,160")).toBeVisible();
    await expect(page).toHaveURL(/threshold=0.9/);
    await expectAccessible(page);
    await page.getByRole("link", { name: "Supervisor" }).click();
    await expect(page.getByRole("row", { name: /^ann/ }).getByRole("cell").nth(3)).toHaveText("1");
    await expect(page.getByRole("row", { name: /^Germany/ })).toContainText("€1,202");
  });

  test("of two analysts who collide, the second is told who won and keeps the reason", async ({ page, newPage, portent, watch }) => {
    watch.allow(/status of 409/);
    await openThreeCases(portent);
    const other = await newPage();
    await enter(page, portent, "bob", "operator", `${desk}/cases/2`);
    await enter(other, portent, "ann", "operator", `${desk}/cases/2`);
    await button(page, "Genuine").click();
    await page.getByLabel("Reason").fill("On holiday");
    await button(other, "Claim").click();
    await expect(button(other, "Release")).toBeVisible();
    await button(page, "Close as genuine").click();
    await expect(page.getByRole("alert")).toContainText("Nothing was changed: the case has changed since you read it: ann claimed it.");
    await expect(page.getByLabel("Note", { exact: true })).toHaveValue("On holiday");
    await button(page, "Take over").click();
    await page.getByRole("dialog").getByRole("button", { name: "Take over" }).click();
    await expect(other.getByText("bob claimed the case")).toBeVisible();
  });

  test("a viewer cannot act", async ({ page, portent }) => {
    await openThreeCases(portent);
    const acts: string[] = [];
    page.on("request", (request) => request.url().endsWith("/acts") && acts.push(request.url()));
    await enter(page, portent, "eve", "viewer", `${desk}/cases/1`);
    await expect(page.getByText("This needs the role operator or admin.")).toBeVisible();
    for (const name of ["Claim", "Escalate", "Genuine", "Fraud"]) {
      await expect(button(page, name)).toBeDisabled();
      await button(page, name).click({ force: true });
      await page.keyboard.press(name[0]!.toLowerCase());
    }
    await expect(page.getByRole("dialog").or(page.getByLabel("Note", { exact: true }))).toHaveCount(0);
    expect(acts).toEqual([]);
    const asViewer = { Authorization: `Bearer ${await portent.token("eve-2", "viewer")}` };
    await expect(portent.call("POST /networks/fraud/cases/1/acts", { act: "claim", version: 1 }, asViewer)).rejects.toThrow("forbidden");
  });
});

test("a case tells its story, and markup stays text", async ({ page, portent }) => {
  await openThreeCases(portent);
  await page.goto(`${desk}/cases/1`);
  await expect(page.getByText("The card paid 4 times in 1 min, more each time, from €10.00 up to €900.00.")).toBeVisible();
  await expect(page.getByRole("list", { name: "Amounts" }).getByRole("listitem")).toHaveCount(4);
  const timeline = page.getByRole("group", { name: "Timeline" });
  await expect(timeline.getByRole("row").nth(2)).toHaveText("11:00:00€12.00Germanytill-49Not presentWrong9007199254740993");
  await expect(timeline.getByRole("img", { name: "Contributed to Rising amounts" })).toHaveCount(4);
  await expect(timeline.getByRole("cell", { name: markup })).toHaveCount(4);
  await expect(page.getByRole("link", { name: "Why it fired" })).toHaveAttribute("href", /\/alerts\/\d+$/);
  await page.keyboard.press("m");
  await page.keyboard.insertText(markup);
  await page.keyboard.press("Control+Enter");
  await expect(page.locator("blockquote")).toHaveText(markup);
  await expect(heading(page, `Also flagged at ${markup}`)).toBeVisible();
  await expect(page.locator("main :is(img, b)")).toHaveCount(0);

  await page.getByRole("link", { name: /#2/ }).click();
  await expect(page.getByText("The card was shown in Germany and, 20 s later, in Code 999.")).toBeVisible();
  await expectAccessible(page);
  await page.goto(`${desk}/cases/3`);
  await expect(page.getByText("The card paid €35.00 in 5 payments within 1 min 20 s, 3 days before its expiry date.")).toBeVisible();
  await expect(page.getByRole("list", { name: "3 days to expiry" })).toContainText("4 MarExpires");
  await page.getByRole("link", { name: "Why it fired" }).click();
  await expect(page.getByRole("main")).toContainText("BurstNearExpiry");
  expect(await page.content()).not.toContain(expiring);
});

test("no page, URL, answer or export has a whole card number", async ({ page, portent }) => {
  await openThreeCases(portent);
  const seen: Promise<string>[] = [];
  page.on("request", (request) => seen.push(Promise.resolve(request.url())));
  page.on("response", (response) => response.url().includes("/api/") && seen.push(response.text().catch(() => "")));
  const look = async () => seen.push(Promise.resolve(page.url() + (await page.content())));

  await page.goto(desk);
  await page.getByLabel("Pattern").selectOption("Two countries");
  await expect(rows(page)).toHaveCount(2);
  const exported = await downloaded(button(page, "Export"));
  expect(exported.split("\r\n").slice(1)).toEqual([expect.stringMatching(/^2,\*{4}4444,new,/), ""]);
  await look();
  await page.getByRole("searchbox").fill(rising);
  await expect(page.getByRole("list", { name: "Found cases" })).toContainText("•••• 1111");
  await page.keyboard.press("Enter");
  await page.getByLabel("Note", { exact: true }).fill(`Same holder as ${copied} and ${rising}`);
  await button(page, "Add note").click();
  await expect(page.locator("blockquote")).toHaveText("Same holder as ****4444 and ****1111");
  await look();
  for (const tab of ["patterns", "overview"]) {
    await page.goto(`${desk}/${tab}`);
    await expect(page.getByRole("table").first()).toBeVisible();
    await look();
  }
  const all = [...(await Promise.all(seen)), exported, portent.log, JSON.stringify(await portent.call("GET /audit"))].join("\n");
  expect(all).toContain("****4444");
  expect([rising, copied, expiring].filter((card) => all.includes(card))).toEqual([]);
});

test("10,000 cases keep a small page and still rows while alerts arrive", async ({ page, portent }) => {
  const cases = caseMaker();
  await portent.deploy("fraud", fraudRules());
  await sendToDesk(portent, cases(10_000));
  await page.goto(desk);
  await expect(page.getByRole("grid")).toHaveAttribute("aria-rowcount", "10001");
  await page.getByRole("grid").evaluate((grid) => grid.scrollTo(0, 5000 * 40));
  const watched = rows(page).filter({ hasText: "#4995" });
  await watched.hover();
  const [order, place] = [await page.getByRole("grid").getByRole("link").allTextContents(), await watched.boundingBox()];

  for (let second = 0; second < 3; second++) await sendToDesk(portent, cases(1000));
  await portent.call("POST /networks/fraud/cases/4995/acts", { act: "genuine", version: 1 });
  await expect(button(page, "3,000 new")).toBeVisible();
  await expect(watched).toContainText("Genuine");
  expect(await page.getByRole("grid").getByRole("link").allTextContents()).toEqual(order);
  expect(await watched.boundingBox()).toEqual(place);
  expect(await page.locator("main *").count()).toBeLessThan(1500);

  await button(page, "3,000 new").click();
  await expect(rows(page).nth(1)).toContainText("#13000");
  await expect(page.getByText(/^12,999 cases .* the first 10,000 are listed$/)).toBeVisible();
  await button(page, "Age").click();
  await expect(page).toHaveURL(/sort=opened&order=asc$/);
  await page.reload();
  await expect(rows(page).nth(1).getByRole("link")).toHaveText("•••• 0001 #1");
});

test("the desk appears with the rules that ask for it, and an empty queue fills by itself", async ({ page, portent, watch }) => {
  watch.allow(/status of 404/);
  await portent.deploy("fraud", { epn: { events: [{ name: "Transaction" }] } });
  await page.goto(desk);
  await expect(page.getByText("This network has no desk")).toBeVisible();
  await expect(page.getByLabel("Sidebar").getByRole("link", { name: "Fraud desk" })).toHaveCount(0);
  await portent.deploy("fraud", fraudRules());
  await expect(page.getByLabel("Sidebar").getByRole("link", { name: "Fraud desk" })).toBeVisible();
  await expect(page.getByText("No case is open")).toBeVisible();
  await sendToDesk(portent, caseMaker()(2));
  await expect(rows(page)).toHaveCount(3);
  await page.goto(`${desk}/cases/77`);
  await expect(page.getByText("There is no such case")).toBeVisible();
});
