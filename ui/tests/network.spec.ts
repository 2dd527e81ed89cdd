import { downloaded, expect, expectAccessible, readText, signIn, test } from "./rig";
import { noon, order, orders, range } from "./rig/orders";
import { shop } from "./rig/shop";

test("the graph draws the rules in their order, and opens a panel by keyboard", async ({ page, portent }) => {
  await portent.deploy("fraud", readText("rules/fraud.json"));
  const { rules, types } = await portent.call<Record<"rules" | "types", { name: string }[]>>("GET /networks/fraud/structure");
  await page.goto("/");
  await expect(page.locator(".graph-box")).toHaveCount(rules.length + types.length);
  const boxes = await page.locator(".graph-box").evaluateAll((all) => all.map((box) => box.getBoundingClientRect().toJSON() as DOMRect));
  const overlap = (a: DOMRect, b: DOMRect) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect(boxes.filter((a) => boxes.some((b) => overlap(a, b)))).toEqual([]);
  expect(boxes[types.length]!.top).toBeLessThan(boxes[types.length + 1]!.top);

  const { name } = rules[0]!;
  await page.locator(`.graph-rule[title="${name}"]`).press("Enter");
  await page.reload();
  await expect(page.getByRole("region", { name })).toContainText(`"name": "${name}"`);
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await expect(page).toHaveURL("/networks/fraud");
});

test("the overview follows counts, failures, a stop and a new version", async ({ page, portent }) => {
  await portent.deploy("shop", shop);
  await page.goto("/networks/shop");
  await expect(page.locator(".graph-line.feeds-back")).toHaveCount(1);
  await portent.send("shop", [{ Name: "Payment", OccurrenceTime: noon, merchant: "m-13", till: 2, code: "n/a", tip: 2 }]);
  await expect(page.getByRole("button", { name: /^HighCode 1 failure/ })).toBeVisible();
  await expect(
    page
      .getByRole("row", { name: /^Escalate/ })
      .getByRole("cell")
      .nth(4),
  ).toHaveText("1");
  await expect(page.getByRole("region", { name: "Latest faults" })).toContainText("HighCode");
  await expect(page.getByRole("region", { name: "Attributes" })).toContainText("Payment.tip is not declared, but in 1 event");

  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByRole("button", { name: "Stop and drop the windows" }).click();
  await expect(page.getByText("The network is stopped.")).toBeVisible();
  await page.getByRole("button", { name: "Start" }).click();
  await expect(page.getByText("Running")).toBeVisible();
  await portent.deploy("shop", JSON.stringify(shop).replace("LargeRefund", "HugeRefund"));
  await expect(page.getByRole("button", { name: /^HugeRefund/ })).toBeVisible();
});

test("the form checks its fields, and tells what the server said", async ({ page, portent }) => {
  await portent.deploy("orders", orders);
  await portent.send("orders", [order(100)]);
  await page.goto("/networks/orders/send");
  await page.getByLabel(/^id/).fill("9223372036854775808");
  await page.getByLabel(/^amount/).fill("12,50");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toHaveText(["This does not fit in 64 bits.", "Write a number, such as 12.5."]);
  await expect(page.getByLabel(/^id/)).toBeFocused();
  await page.getByLabel(/^id/).fill("7");
  await page.getByLabel(/^amount/).fill("12.50");
  await page.getByLabel(/^OccurrenceTime/).fill("2026-03-01T11:00");
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await expect(page.getByRole("region", { name: "Outcome" })).toContainText("It was late");
});

test("the form puts a value where its path looks for it", async ({ page, portent }) => {
  await portent.deploy(
    "orders",
    JSON.stringify(orders).replace('"type":"Double","required":true', '"type":"Double","path":"/lines/0/sum"'),
  );
  await page.goto("/networks/orders/send");
  await page.getByLabel(/^id/).fill("7");
  await page.getByLabel(/^amount/).fill("500");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Outcome" })).toContainText("id 7 amount 500");
});

test("refused events are listed newest first, with their reasons", async ({ page, portent }) => {
  await portent.deploy("orders", JSON.stringify(orders).replace(',"sensitive":true', ""));
  await page.goto("/networks/orders/refusals");
  await expect(page.getByRole("heading", { name: "Nothing has been refused" })).toBeVisible();
  await portent.send("orders", [order(0), ...range(1, 600).map((id) => order(id, { amount: `bad-${id}` }))]);
  await expect(page.getByRole("row").nth(1)).toContainText('"bad-600" is not a number');
  await page.getByRole("grid").press("End");
  await expect(page.getByRole("grid")).toHaveAttribute("aria-rowcount", "601");
  await portent.send("orders", [order(1), "=cmd()"]);
  await page.getByRole("button", { name: "Show 1 new" }).click();
  await expect(page.getByRole("row").nth(2)).toContainText("bad-600");
  await page.getByRole("row").nth(1).click();
  await expect(page.getByRole("region", { name: "Record 601" })).toContainText("=cmd()");
  await page.getByRole("searchbox").fill("cmd");
  expect(await downloaded(page.getByRole("button", { name: "Export" }))).toMatch(/record\r\n[^\n]*,'=cmd\(\)\r\n$/);
});

test("a table's rows are added, changed, removed and replaced", async ({ page, portent, watch }) => {
  watch.allow(/status of 422/);
  await portent.deploy("shop", shop);
  await page.goto("/networks/shop/tables");
  const grid = page.getByRole("grid", { name: "Tills" });
  const dialog = page.getByRole("dialog");
  await page.getByRole("button", { name: "Add a row" }).click();
  await dialog.getByLabel(/^id/).fill("9007199254740993");
  await dialog.getByLabel(/^city/).fill("=<b>Nice</b>");
  await dialog.getByLabel(/^account/).fill("FR7630006000011234567890189");
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await expect(grid.getByRole("row", { name: /^9007199254740993 =<b>Nice<\/b>/ })).toContainText("••••");
  const csv = await downloaded(page.getByRole("button", { name: "Export" }));
  expect(csv).toContain("9007199254740993,'=<b>Nice</b>,");
  expect(csv + (await page.content())).not.toContain("FR76");

  await grid.getByText("Lyon").click();
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog.getByRole("alert")).toHaveText("This is required.");
  await dialog.getByRole("button", { name: "Remove the row" }).click();
  await expect(grid).not.toContainText("Lyon");
  await grid.getByText("Grenoble").click();
  await dialog.getByLabel(/^city/).fill("Voiron");
  await dialog.getByLabel(/^account/).fill("FR76");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(grid.getByRole("row", { name: /^2 Voiron 2021-03-01 08:00:00/ })).toBeVisible();

  async function replaceWith(text: string) {
    await page.locator("input[type=file]").setInputFiles({ name: "tills.csv", mimeType: "text/csv", buffer: Buffer.from(text) });
    await dialog.getByRole("button", { name: "Replace all rows" }).click();
  }
  await replaceWith(csv);
  await expect(dialog.getByRole("alert")).toContainText("The file has masked values");
  await page.keyboard.press("Escape");
  await replaceWith("id,city\nseven,Lille\n");
  await expect(dialog.getByRole("alert")).toContainText("Line 2");
  await page.keyboard.press("Escape");
  await replaceWith("\uFEFFid,city\r\n7,Lille\r\n");
  await expect(grid.getByRole("row")).toHaveText([/^id/, /^7Lille/]);
});

test.describe("a viewer", () => {
  test.use({ tokens: true });

  test("sees why it cannot act, and changes nothing", async ({ page, portent }) => {
    await portent.deploy("shop", shop);
    const methods = new Set<string>();
    page.on("request", (request) => methods.add(request.method()));
    await page.goto("/networks/shop");
    await signIn(page, await portent.token("wall", "viewer"));
    await expect(page.getByText("Read-only")).toBeVisible();
    const locked = { Overview: ["Stop"], Tables: ["Add a row", "Replace from a file"], "Send an event": ["Send"] };
    for (const [screen, names] of Object.entries(locked)) {
      await page.getByRole("link", { name: screen }).click();
      for (const name of names) {
        const button = page.getByRole("button", { name, exact: true });
        await expect(button).toHaveAttribute("title", "This needs the role operator or admin. You are signed in as viewer.");
        await button.press("Enter");
        await expect(page.getByRole("dialog")).toBeHidden();
      }
    }
    await expect(page.getByLabel(/^merchant/)).toBeDisabled();
    await page.getByRole("link", { name: "Refused events" }).click();
    await expect(page.getByRole("main")).toContainText("This needs the role operator or admin.");
    expect([...methods]).toEqual(["GET"]);
  });
});
