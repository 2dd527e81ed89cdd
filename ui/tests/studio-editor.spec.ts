import type { Page } from "@playwright/test";
import { downloaded, expect, expectAccessible, test } from "./rig";
import { button, cards, drop, editorOf, find, replace, selection, studio, tab } from "./rig/studio";

// Half-typed rules are faulty, and the browser logs each such answer.
test.beforeEach(({ watch }) => watch.allow(/status of 422/));

const source = (page: Page) => downloaded(button(page, "Download the source"));
const offered = (page: Page) => page.locator(".cm-completionLabel");
const choose = (page: Page, label: string) => offered(page).getByText(label, { exact: true }).click();

test("a broken rule shows its error in place, and cannot be deployed", async ({ page, portent }) => {
  await portent.deploy("cards", cards);
  await page.goto(studio);
  await expect(page.getByText("No problems")).toBeVisible();
  await replace(page, "amount > 9000", "amuont > 9000");

  const problem = page.getByRole("list", { name: "Problems" }).getByRole("button");
  await expect(problem).toContainText(/did you mean "amount".*Line 21/);
  await expect(page.locator(".cm-lintRange-error")).toHaveText("amuont");
  await editorOf(page).press("Control+Home");
  await problem.click();
  await expect.poll(() => selection(page)).toBe("amuont");
  await expectAccessible(page);

  await button(page, "Deploy").click();
  await expect(page.getByText("The draft has an error")).toBeVisible();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await page.keyboard.press("Control+z");
  await expect(page.getByText("No problems")).toBeVisible();
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await expect(page.getByText("Draft, not deployed")).toHaveCount(0);

  await page.keyboard.press("Tab");
  await expect(editorOf(page)).not.toBeFocused();
});

test("completion and help follow the schema and the draft's names", async ({ page, portent }) => {
  await portent.deploy("cards", cards);
  await page.goto(studio);

  await editorOf(page).getByText('"assertion"').hover();
  await expect(page.locator(".studio-help")).toContainText("A condition on the variables");

  await replace(page, '"Basic",', '"Basic", ');
  await page.keyboard.press("Control+Space");
  await expect(offered(page)).toContainText(["suppress"]);
  await expect(offered(page).filter({ hasText: /assertion|steps|inputEvents/ })).toHaveCount(0);
  await page.keyboard.press("Escape");

  await replace(page, '"Aggregate",', '"Aggregate", ');
  await page.keyboard.type('"evalu');
  await choose(page, "evaluationPolicy");
  await expect(offered(page)).toHaveText(["Deferred", "Immediate"]);
  await choose(page, "Immediate");

  await replace(page, "total > 1500", "total > 1500 and ");
  await page.keyboard.type("curr");
  await choose(page, "current");
  await choose(page, "amount");
  await page.keyboard.type(" < tot");
  await choose(page, "total");

  await replace(page, "> 9000", "> 9000 or ");
  await page.keyboard.type("InTa");
  await expect(page.getByRole("option", { name: /InTable/ })).toContainText("(table");
  await choose(page, "InTable");
  await page.keyboard.type("'T");
  await choose(page, "Trusted");
  await page.keyboard.type("', Payment.c");
  await choose(page, "card");

  await find(page, 'Huge", "expr');
  await page.keyboard.press("ArrowLeft");
  await page.keyboard.press("Control+Space");
  await expect(offered(page)).toHaveText(["Huge", "Payment", "Rapid"]);
  await page.keyboard.press("Escape");

  await expect(page.getByText("No problems")).toBeVisible();
  const text = await source(page);
  expect(text).toContain('"Aggregate", "evaluationPolicy": "Immediate",\n');
  expect(text).toContain('"total > 1500 and current.amount < total"');
  expect(text).toContain(`"Payment.amount > 9000 or InTable('Trusted', Payment.card)"`);
});

test("a pattern's steps are offered, with their events' attributes", async ({ page, portent }) => {
  const steps = '"Pattern", "steps": [{"name": "opening"}, {"name": "closing", "condition": "true"}],';
  await portent.deploy("cards", cards);
  await page.goto(studio);
  await replace(page, '"Basic",', steps);
  await replace(page, '"condition": "true', '"condition": "');
  await page.keyboard.type("open");
  await choose(page, "opening");
  await choose(page, "amount");
  await page.keyboard.type(" < prev");
  await choose(page, "previous");
  await choose(page, "amount");
  await expect(editorOf(page)).toContainText('"condition": "opening.amount < previous.amount"');
});

test("two tabs keep their own drafts, and the one that the browser has not kept asks before it goes", async ({ page, portent }) => {
  await portent.deploy("cards", cards);
  const other = await page.context().newPage();
  await page.goto(studio);
  await other.goto(studio);
  await expect(editorOf(other)).toBeVisible();
  await replace(page, "1500", "1600");
  await replace(other, "1500", "1700");
  await expect.poll(() => page.evaluate(() => JSON.stringify(localStorage))).toContain("total > 1700");

  const asked: string[] = [];
  page.on("dialog", (dialog) => {
    asked.push(dialog.type());
    void dialog.accept();
  });
  await page.reload();
  expect(asked).toEqual(["beforeunload"]);
  await expect(editorOf(page)).toContainText("total > 1600");
  await other.close();
});

test("the graph follows the draft, which survives a reload and is not lost unasked", async ({ page, portent }) => {
  await portent.deploy("cards", cards);
  await page.goto(studio);
  const node = (name: string) => page.locator(".graph").getByRole("button", { name });
  await replace(page, "1500", "1600");
  await replace(page, "HugePayment", "VastPayment");
  await page.reload();
  await expect(node("RapidSpending")).toContainText("Changed");
  await expect(node("VastPayment")).toContainText("New");
  await expect(node("HugePayment")).toHaveCount(0);
  await button(page, "Show everything").click();
  await node("RapidSpending").click();
  await expect.poll(() => selection(page)).toBe("RapidSpending");
  await expect(page).toHaveURL(/rule=RapidSpending/);

  await drop(page, "other.json", Buffer.from(cards));
  await expect(page.getByRole("dialog")).toContainText("Replace your draft?");
  await button(page, "Cancel").click();
  await expect(editorOf(page)).toContainText("total > 1600");
  await button(page, "Discard").click();
  await button(page, "Discard the draft").click();
  expect(await source(page)).toBe(cards);
});

test("a recipe becomes a network, with its tests", async ({ page, portent }) => {
  await page.goto("/studio");
  await page.getByRole("listitem").filter({ hasText: "More than three countries" }).getByRole("button").click();
  await tab(page, "Tests").click();
  await button(page, "Run the tests").click();
  await expect(page.getByText(/^\d+ cases passed/)).toBeVisible();

  await replace(page, "countries=4 latest=BR", "countries=5 latest=BR", "Test cases");
  await button(page, "Run the tests").click();
  await expect(page.getByText(/^1 of \d+ cases failed/)).toBeVisible();
  await expect(page.getByText("countries is 4, not 5")).toBeVisible();
  await button(page, "Line 9").click();
  await expect.poll(() => selection(page)).toBe("expect ManyCountries card=7 countries=5 latest=BR");

  await portent.deploy("many-countries", cards);
  await button(page, "Deploy").click();
  await expect(page.getByText("A network has this name already")).toBeVisible();
  await page.getByLabel("Name", { exact: true }).fill("travel");
  await button(page, "Deploy the network").click();
  await expect(page).toHaveURL("/networks/travel/studio");
  expect(JSON.stringify(await portent.call("GET /networks/travel"))).toContain("FourthCountry");
  await tab(page, "Tests").click();
  await expect(editorOf(page, "Test cases")).toContainText("countries=5");
});

test("a recipe joins the open network and shares its event types", async ({ page, portent }) => {
  await portent.deploy("cards", cards);
  await page.goto(`${studio}/tests`);
  const add = async (title: string) => {
    await button(page, "Recipes").click();
    await page.getByRole("listitem").filter({ hasText: title }).getByRole("button", { name: "Add to the draft" }).click();
  };
  await add("A blocked merchant");
  await add("A silent sensor");
  await button(page, "Run the tests").click();
  await expect(page.getByText(/^\d+ cases passed/)).toBeVisible();

  const { epn } = JSON.parse(await source(page)) as { epn: Record<string, { name: string; attributes?: object[] }[]> };
  expect(epn.events![0]!.attributes!.slice(2)).toEqual([{ name: "merchant", type: "String" }]);
  expect(epn.tables!.map(({ name }) => name)).toEqual(["Trusted", "Blocked"]);
  expect(epn.epas).toHaveLength(4);
  await add("A blocked merchant");
  await expect(page.getByRole("alert")).toContainText("already has a rule “BlockedMerchant”");
});

const proton = `{
  "epn": {
    "name": "Größe", "createdDate": "Mon Nov 03 2014",
    "events": [
      {"name": "Traffic", "attributes": [{"name": "volume", "type": "Integer", "dimension": "0"}]},
      {"name": "Jam", "attributes": []}
    ],
    "epas": [{"name": "Jammed", "epaType": "Basic", "context": "Always", "computedVariables": [], "internalSegmentation": [],
      "inputEvents": [{"name": "Traffic", "filterExpression": "Traffic.volume > 50", "consumptionPolicy": "Consume"}],
      "derivedEvents": [{"name": "Jam", "reportParticipants": false, "expressions": {"Duration": "0"}}]}],
    "contexts": {"temporal": [{"name": "Always", "type": "TemporalInterval", "atStartup": true, "neverEnding": true}]}
  }
}
`;

test("a Proton file opens however it was saved", async ({ page, portent }) => {
  await page.goto("/studio");
  await drop(page, "latin.json", Buffer.from(proton, "latin1"));
  await expect(page.getByText("“latin.json” is not text in UTF-8 or UTF-16")).toBeVisible();

  const windows = `\uFEFF${proton.replaceAll("\n", "\r\n")}`;
  const forms = [
    Buffer.from(windows),
    Buffer.from(windows, "utf16le"),
    Buffer.from(windows, "utf16le").swap16(),
    Buffer.from(proton, "utf16le"),
  ];
  for (const bytes of forms) {
    await drop(page, "traffic.json", bytes);
    expect(await source(page)).toBe(proton);
    await button(page, "Discard").click();
    await button(page, "Discard the draft").click();
  }
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Choose a file").click()]);
  await chooser.setFiles({ name: "traffic.json", mimeType: "application/json", buffer: forms[1]! });
  await expect(page.locator(".graph").getByRole("button", { name: "Jammed" })).toBeVisible();
  await button(page, "Deploy").click();
  await button(page, "Deploy the network").click();
  await expect(page.getByText("“Größe” is deployed")).toBeVisible();
  await portent.send("Größe", [{ Name: "Traffic", volume: 60 }]);
  await expect.poll(() => portent.call("GET /networks/Größe/status")).toMatchObject({ cursor: 1 });
});

test("the template passes its own tests", async ({ page }) => {
  await page.goto("/studio/tests");
  await button(page, "Use the template").click();
  await button(page, "Run the tests").click();
  await expect(page.getByText("2 cases passed")).toBeVisible();
  await expect(page.getByText("No problems")).toBeVisible();
});
