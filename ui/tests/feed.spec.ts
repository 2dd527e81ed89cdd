import { connectionErrors, downloaded, expect, signIn, test } from "./rig";
import { expectCount, expectIds, expectState, ids, large, rows } from "./rig/feed";
import { noon, order, orders, range } from "./rig/orders";

test.beforeEach(({ portent }) => portent.deploy("orders", orders));

test("a cut link and a restart lose no alert and repeat none", async ({ page, portent, watch }) => {
  watch.allow(connectionErrors);
  let linkIsUp = true;
  let cut = () => Promise.resolve();
  await page.routeWebSocket(/stream/, (socket) => {
    if (!linkIsUp) return socket.close();
    socket.connectToServer();
    cut = () => socket.close();
  });
  await portent.send("orders", large(1, 2));
  await page.goto("/networks/orders/alerts");
  await expectState(page, "Live");
  await portent.send("orders", large(3, 4));
  await expectIds(page, [4, 3, 2, 1]);

  linkIsUp = false;
  await cut();
  await expect(page.getByRole("status", { name: "Connection" })).toHaveText("Reconnecting");
  await portent.send("orders", large(5, 7));
  linkIsUp = true;
  await expectIds(page, range(1, 7).reverse());

  await portent.stop("SIGKILL");
  await expectState(page, "Connecting");
  await portent.start();
  await portent.send("orders", large(8, 9));
  await expectIds(page, range(1, 9).reverse());
  await expect(page.getByRole("status", { name: "Connection" })).toHaveText("Connected");
  await expect(page.getByRole("img", { name: "9 events by time and type" })).toBeVisible();
});

test("the feed starts again when its network is made anew", async ({ page, portent, watch }) => {
  watch.allow(/status of 40[04]/);
  await portent.send("orders", large(1, 3));
  await page.goto("/networks/orders/alerts");
  await expectState(page, "Live");
  await portent.call("DELETE /networks/orders");
  await portent.deploy("orders", orders);
  await portent.send("orders", [order(50)]);
  await expectIds(page, [50]);
});

test("rows hold still while paused or pointed at", async ({ page, portent }) => {
  await portent.send("orders", large(1, 2));
  await page.goto("/networks/orders/alerts");
  await expectState(page, "Live");
  await page.keyboard.press("p");
  await expectState(page, "Replay, paused at its end");
  await portent.send("orders", large(3, 5));
  await expect(page.getByText("3 new since the pause")).toBeVisible();
  expect(await ids(page)).toEqual([2, 1]);
  await page.getByRole("button", { name: "Go live" }).click();
  await expectIds(page, [5, 4, 3, 2, 1]);

  await rows(page).first().hover();
  await expectState(page, "Held while you read");
  await portent.send("orders", [order(6)]);
  await expect(page.getByRole("button", { name: "1 new" })).toBeVisible();
  await page.mouse.move(0, 0);
  await expectIds(page, [6, 5, 4, 3, 2, 1]);
});

test("filters apply to history and to what arrives, and are in the URL", async ({ page, portent }) => {
  const plain = JSON.stringify(orders).replace(',"sensitive":true', "");
  await portent.deploy("plain", plain);
  await portent.send("plain", [order(1, { note: "Zürich" }), order(2, { note: "Lyon" }), order(1000, { note: "zürich hb" })]);
  await page.goto("/networks/plain/alerts");
  await expectState(page, "Live");
  await page.keyboard.press("/");
  await page.keyboard.type("ZÜR");
  await expectIds(page, [1000, 1]);
  await portent.send("plain", [order(1001, { note: "Bern" }), order(1002, { note: "Zürich" })]);
  await expectIds(page, [1002, 1000, 1]);
  await page.reload();
  await expectIds(page, [1002, 1000, 1]);
  await page.getByLabel("Time", { exact: true }).selectOption("Last 5 minutes");
  await expectIds(page, [1002, 1000]);
  await page.getByRole("button", { name: /^Large/ }).press("Enter");
  await expect(page).toHaveURL("/networks/plain/alerts?q=Z%C3%9CR&last=5m&type=Large");
  await expect(page.getByRole("button", { name: /^Large/, pressed: true })).toBeFocused();
  await page.getByRole("button", { name: "Clear" }).click();
  await expectCount(page, 5);

  await page.goto(`/networks/plain/alerts?from=${new Date(noon + 2000).toISOString()}&to=${new Date(noon + 1001_000).toISOString()}`);
  await expectIds(page, [1000, 2]);
  await page.getByRole("button", { name: "Local" }).click();
  await page.getByLabel("To", { exact: true }).fill("2026-03-01T13:00:03");
  await expectIds(page, [2]);
  await page.locator("canvas").hover({ position: { x: 300, y: 40 } });
  await expect(page.locator(".chart-tooltip")).toContainText("UTC+1");
  await page.goto("/networks/plain/alerts?type=Order");
  await expect(page.getByRole("heading", { name: "Nothing matches" })).toBeVisible();
});

test("a flood draws only the rows in view, and the export has each event once", async ({ page, portent }) => {
  await portent.send("orders", large(1, 1500));
  await page.goto("/networks/orders/alerts");
  await expectCount(page, 300);
  await page.getByRole("grid").press("End");
  await expectCount(page, 1300);
  await page.getByRole("grid").press("End");
  await expectCount(page, 1500);
  await page.getByRole("grid").press("End");
  await expect(rows(page).last()).toContainText("id 1 ");

  for (let from = 1501; from < 22_000; from += 1000) await portent.send("orders", large(from, from + 999));
  await page.getByRole("button", { name: "21,000 new" }).click();
  await page.mouse.move(0, 0);
  await expectCount(page, 20_000);
  await expect(rows(page).first()).toContainText("id 22500 ");
  expect(await rows(page).count()).toBeLessThan(40);
  await expect(page.getByRole("img", { name: "22,500 events by time and type" })).toBeVisible();
  await page.getByRole("grid").press("End");
  await expect(rows(page).last()).toContainText("id 2501 ");

  const lines = (await downloaded(page.getByRole("button", { name: "Export" }))).trim().split("\r\n");
  expect(lines.slice(1).map((line) => parseInt(line))).toEqual(range(1, 22_500).reverse());
});

test("the keys lead to an alert, which explains itself", async ({ page, portent }) => {
  await portent.send("orders", [order(1), order(2, { amount: 777 }), order(3)]);
  await page.goto("/networks/orders/alerts");
  for (const key of ["ArrowDown", "j", "Enter"]) await page.getByRole("grid").press(key);
  await expect(page).toHaveURL("/networks/orders/alerts/2");
  const timeline = page.getByRole("list", { name: "The events behind it" });
  await expect(timeline).toContainText(/12:00:02.*Order.*amount 777.*Order.amount > 100.*Large/);
  await page.getByRole("link", { name: "OverHundred" }).click();
  await expect(page.getByRole("region", { name: "OverHundred" })).toBeVisible();
  await page.goto("/networks/orders/alerts/3");
  await expect(page.getByRole("button", { name: "The one after" })).toBeDisabled();
});

test.describe("with tokens", () => {
  test.use({ tokens: true });

  test("a viewer's token opens the stream, and is in no URL", async ({ page, portent }) => {
    const urls: string[] = [];
    page.on("request", (request) => urls.push(request.url())).on("websocket", (socket) => urls.push(socket.url()));
    const token = await portent.token("wall", "viewer");
    await page.goto("/networks/orders/alerts");
    await signIn(page, token);
    await expectState(page, "Live");
    await page.mouse.move(0, 0);
    await portent.send("orders", [order(1)]);
    await expectIds(page, [1]);
    expect(urls.filter((url) => url.includes(token))).toEqual([]);
  });

  test("a token that a websocket cannot carry gets the feed by polling", async ({ page, portent }) => {
    await portent.stop();
    portent.adminToken = "c2VjcmV0/c2VjcmV0+c2VjcmV0==";
    await portent.start();
    await page.goto("/networks/orders/alerts");
    await signIn(page, portent.adminToken);
    await expectState(page, "Live");
    await page.mouse.move(0, 0);
    await portent.send("orders", large(1, 2));
    await expectIds(page, [2, 1]);
    await expect(rows(page).first().getByRole("link")).toHaveAttribute("href", "/networks/orders/alerts/2");
  });
});
