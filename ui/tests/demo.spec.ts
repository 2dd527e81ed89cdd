import { expect, readText, test } from "./rig";

test.use({ command: "demo fraud" });

test("a newcomer sees fraud, the reason for it and its rule, and never a card's number", async ({ page, portent }) => {
  const link = (name: string) => page.getByRole("link", { name, exact: true }).first();
  const expectNoCard = async () => expect(page.url() + (await page.content())).not.toMatch(/\b0000\d{12}/);
  await page.goto(/http:\S+/.exec(portent.log)![0]);
  await expect(page.getByRole("note")).toContainText("Simulation");
  await expect(page.getByText("The rules caught these cards.")).toBeVisible();
  await expect(page.getByRole("grid")).toContainText(/\d\d min/);
  const overflow = await page
    .getByRole("row")
    .first()
    .evaluate((row) => row.lastElementChild!.getBoundingClientRect().right - row.closest("[role=grid]")!.getBoundingClientRect().right);
  expect(overflow, "room for the padding and a scroll bar").toBeLessThanOrEqual(-16);
  await page.getByRole("button", { name: "Next case" }).click();
  await expect(link("Open the rule")).toHaveAttribute("href", /studio\?rule=\w+$/);
  await link("Why it fired").click();
  await expect(page.getByText("opened the window")).toBeVisible();
  await expectNoCard();

  await link("Overview").click();
  await expect(page.locator(`.graph-box[title="IncreasingAmounts"]`)).toContainText(/\d{3} derived/);

  await link("Alerts").click();
  await expect(page.getByRole("grid")).toContainText("IncreasingAmounts");
  await expect(page.getByRole("grid")).not.toContainText("TransactionStats");
  await expectNoCard();
  await page.getByRole("button", { name: "TransactionStats hidden" }).click();
  await expect(page.getByRole("grid")).toContainText("TransactionStats");
});

test("the recipe for card testing, adapted as the manual says, finds the simulator's attacks", async ({ portent }) => {
  type Network = { epn: Record<"events" | "epas", object[]> };
  const draft = await portent.call<Network>("GET /networks/fraud");
  const { events, epas } = (JSON.parse(readText("rules/cookbook/card-testing.json")) as Network).epn;
  const adapted = JSON.stringify(epas[0])
    .replaceAll("Payment", "Transaction")
    .replace(/(?<="key":"|\.)card/g, "card_pan")
    .replaceAll(".amount", ".amount_eur");
  draft.epn.events.push(...events);
  draft.epn.epas.push(JSON.parse(adapted) as object);
  const { added } = await portent.call<{ added: number }>("POST /networks/fraud/backtest", draft);
  expect(added).toBeGreaterThan(50);
});
