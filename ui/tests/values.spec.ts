import { downloaded, expect, test } from "./rig";
import { noon, order, orders } from "./rig/orders";

const markup = `<img src=x onerror="document.title='ran'"><b>bold</b>`;
const card = "5413330089010434";

test("markup stays text on every screen", async ({ page, portent }) => {
  const rules = structuredClone(orders);
  Object.assign(rules.epn, { description: markup });
  Object.assign(rules.epn.epas[0]!, { description: markup });
  await portent.deploy("orders", JSON.stringify(rules).replace(',"sensitive":true', ""));
  await portent.send("orders", [order(1, { note: markup, [markup]: 1 }), order(2, { amount: markup })]);
  for (const path of [
    "",
    "/orders?rule=OverHundred",
    "/orders/alerts",
    "/orders/alerts/1",
    "/orders/alerts/1/key",
    "/orders/refusals?cursor=1",
  ]) {
    await page.goto(`/networks${path}`);
    await expect(page.getByRole("main")).toContainText("<img src=x onerror=");
    await expect(page.getByRole("status", { name: "Loading" })).toBeHidden();
    await expect(page.locator("main :is(img, b)")).toHaveCount(0);
  }
});

test("a formula stays text in an export, and a number a number", async ({ page, portent }) => {
  await portent.deploy("orders", orders);
  const notes = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", 'a,"b"\nc', "a;=1"];
  await portent.send(
    "orders",
    notes.map((note, i) => order(i, { id: -5, note })),
  );
  await page.goto("/networks/orders/alerts");
  const csv = await downloaded(page.getByRole("button", { name: "Export" }));
  expect(csv).toMatch(/^\uFEFFCursor,OccurrenceTime,Name,Certainty,EventId,DetectionTime,id,amount,note,payer\r\n/);
  const cells = [...csv.matchAll(/,-5,150,(.*?),\r\n/gs)].map((match) => match[1]).reverse();
  expect(cells).toEqual(["'=1+1", "'+1", "'-1", "'@SUM(A1)", `"'\t=1"`, "' =1", '"a,""b""\nc"', '"a;=1"']);
});

test("a 64-bit id keeps its digits from the form to the export", async ({ page, portent }) => {
  const [stored, typed] = ["9007199254740993", "-9223372036854775807"];
  await portent.deploy("orders", orders);
  await portent.send("orders", [`{"Name": "Order", "OccurrenceTime": ${noon}, "id": ${stored}, "amount": 150}`]);
  await page.goto("/networks/orders/send");
  await page.getByLabel(/^id/).fill(typed);
  await page.getByLabel(/^amount/).fill("200");
  await page.getByRole("button", { name: "Send", exact: true }).click();
  await page.getByRole("link", { name: new RegExp(`^Large.*id ${typed}`) }).click();
  await expect(page.getByRole("region", { name: "Attributes" })).toContainText(typed);
  await expect(page.getByRole("list", { name: "The events behind it" })).toContainText(typed);
  expect(await downloaded(page.getByRole("button", { name: "JSON" }))).toContain(`"id": ${typed},`);
  await page.goto("/networks/orders/alerts");
  await expect(page.getByRole("grid")).toContainText(new RegExp(`${typed}.*${stored}`));
  expect(await downloaded(page.getByRole("button", { name: "Export" }))).toMatch(new RegExp(`,${typed},.*,${stored},`, "s"));
});

test("a sensitive value is on no screen, in no URL and in no export", async ({ page, portent }) => {
  const urls: string[] = [];
  page.on("request", (request) => urls.push(request.url())).on("framenavigated", (frame) => urls.push(frame.url()));
  await portent.deploy("orders", orders);
  await portent.send("orders", [order(1, { card }), order(2, { card: "pin-9876" }), order(3, { card, amount: "much" })]);
  const expectMasked = (text: string) => expect(text).not.toMatch(/541333|9876/);

  await page.goto("/networks/orders/alerts");
  await expect(page.getByRole("grid")).toContainText(/payer •••• .*payer ••••0434/);
  expectMasked(await page.content());
  const csv = await downloaded(page.getByRole("button", { name: "Export" }));
  expect(csv).toContain(",••••0434\r\n");
  expectMasked(csv);
  await page.getByRole("searchbox").fill(card);
  await expect(page.getByRole("grid")).toHaveAttribute("aria-rowcount", "2");

  for (const [path, sign] of Object.entries({
    "alerts/1": "card ••••0434",
    "alerts/2/key": "card ••••",
    "refusals?cursor=1": "withheld",
  })) {
    await page.goto(`/networks/orders/${path}`);
    await expect(page.getByRole("main")).toContainText(sign);
    expectMasked(await page.content());
    expectMasked(await downloaded(page.getByRole("button", { name: /^(JSON|Export)$/ })));
  }

  await page.goto("/networks/orders/send");
  await page.getByLabel(/^card/).fill(card);
  await page.getByLabel(/^card/).blur();
  await expect(page.getByLabel(/^card/)).toHaveCSS("-webkit-text-security", "disc");
  await expect(page.getByRole("region", { name: "As JSON" })).toContainText("••••0434");

  // The stored events outlive the attribute that made them sensitive.
  await portent.deploy(
    "orders",
    JSON.stringify(orders).replace(',"payer":"Order.card"', "").replace(',{"name":"payer","type":"String"}', ""),
  );
  await page.goto("/networks/orders/alerts");
  await expect(page.getByRole("grid")).toContainText("payer ••••0434");
  expectMasked(urls.join());
});

test("a missing value looks missing, and not like zero or nothing", async ({ page, portent }) => {
  await portent.deploy("orders", orders);
  await page.goto("/networks/orders/alerts");
  await expect(page.getByRole("img", { name: "No event has set the clock yet" })).toBeVisible();
  await portent.send("orders", [order(0, { note: null })]);
  await expect(page.getByRole("grid")).toContainText("id 0 amount 150 note — payer empty");
});
