import { connectionErrors, expect, readText, signIn, test } from "./rig";
import { noon, orders } from "./rig/orders";
import { payments } from "./rig/payments";
import { shoot } from "./rig/shoot";
import { shop } from "./rig/shop";

test.use({ tokens: true });

test("a fraud network", async ({ page, portent }) => {
  const fraud = JSON.parse(readText("rules/fraud.json")) as { epn: object };
  await portent.deploy("fraud", { epn: { ...fraud.epn, time: { clock: "event" } } });
  await portent.deploy("shop", shop);
  await portent.deploy("orders", orders);
  await portent.call("POST /networks/orders/stop");
  const second = payments(noon);
  const seconds = (count: number) => Array.from({ length: count }, second).flat();
  const [sample] = second();
  await portent.send("fraud", [
    ...seconds(5400),
    { ...sample, amount_eur: "12,50 EUR" },
    { ...sample, card_pan: undefined },
    '{"Name": "Transactoin"}',
    "{broken",
  ]);
  let feeding = true;
  const fed = (async () => {
    for (; feeding; await new Promise((resolve) => setTimeout(resolve, 500))) await portent.send("fraud", seconds(4));
  })();

  await page.goto("/networks/fraud");
  await shoot(page, "sign-in");
  await signIn(page, await portent.token("day-shift", "operator"));
  await expect(page.locator(".sparkline polyline").first()).toHaveAttribute("points", /^(\S+ ){12}/);
  await shoot(page, "overview");
  await page.getByRole("button", { name: /^TwoCountries/ }).click();
  await shoot(page, "rule");
  await page.getByRole("button", { name: /^Transaction Input/ }).click();
  await shoot(page, "type");
  await page.getByRole("link", { name: "Networks" }).first().click();
  await expect(page.getByRole("row")).toHaveCount(4);
  await shoot(page, "networks");
  await page.getByRole("link", { name: "Alerts" }).click();
  await expect(page.locator("canvas")).toBeVisible();
  await shoot(page, "alerts");
  await page.getByRole("button", { name: /^IncreasingAmounts/ }).click();
  await page.getByLabel("Time", { exact: true }).selectOption("range");
  await expect(page.getByRole("row", { name: /TransactionStats/ })).toHaveCount(0);
  await page.getByRole("button", { name: "Pause" }).click();
  await shoot(page, "alerts-filtered");
  await page.getByRole("row").nth(1).click();
  await expect(page.getByRole("heading", { name: "Origin" })).toBeVisible();
  await expect(page.getByRole("status", { name: "Loading" })).toBeHidden();
  await shoot(page, "alert");
  await page.getByRole("link", { name: /All that the rule saw/ }).click();
  await expect(page.getByRole("status", { name: "Loading" })).toBeHidden();
  await shoot(page, "alert-key");
  await page.getByRole("link", { name: "Send an event" }).click();
  for (const [name, value] of Object.entries({ card_pan: "5413330089010434", amount_eur: "42.50", acquirer_country: "49" }))
    await page.getByLabel(name).fill(value);
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await expect(page.locator(".send-derived").first()).toBeVisible();
  await shoot(page, "send");
  await page.getByRole("link", { name: "Refused events" }).click();
  await page.getByRole("row").nth(3).click();
  await shoot(page, "refusals");
  feeding = false;
  await fed;
});

test("tables, faults and what is empty", async ({ page, portent, watch }) => {
  watch.allow(connectionErrors);
  await page.goto("/");
  await signIn(page, portent.adminToken!);
  await expect(page.getByText("No networks yet")).toBeVisible();
  await shoot(page, "no-networks");
  await portent.deploy("shop", shop);
  await page.getByRole("link", { name: "Alerts" }).click();
  await expect(page.getByText("Nothing has been derived yet")).toBeVisible();
  await shoot(page, "no-alerts");
  await portent.send("shop", [
    { Name: "Payment", OccurrenceTime: noon, merchant: "m-13", till: 2, code: "n/a", tip: 2 },
    { Name: "Refund", OccurrenceTime: noon + 9000, till: 1, amount: 20 },
  ]);
  await page.getByRole("row").nth(1).click();
  await expect(page.getByRole("heading", { name: "Origin" })).toBeVisible();
  await expect(page.getByRole("status", { name: "Loading" })).toBeHidden();
  for (const summary of await page.locator("summary").all()) await summary.click();
  await shoot(page, "alert-nested");
  await page.getByRole("link", { name: "Tables" }).click();
  await expect(page.getByRole("row")).toHaveCount(6);
  await shoot(page, "tables");
  await page.getByRole("row").nth(1).click();
  await shoot(page, "table-row");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Overview" }).click();
  await expect(page.getByRole("button", { name: /1 failure/ })).toBeVisible();
  await shoot(page, "faults");
  await portent.stop();
  await expect(page.getByText("The server does not answer.")).toBeVisible();
  await page.getByRole("region", { name: "Latest faults" }).evaluate((card) => card.scrollIntoView());
  await shoot(page, "offline");
});
