import { connectionErrors, expect, expectAccessible, signIn, test } from "./rig";
import { order, orders } from "./rig/orders";

test("a server without tokens asks for none, and says that it has no networks", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "No networks yet" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Sign out" })).toBeHidden();
  await expect(page.getByRole("note")).toBeHidden();
});

test("a network of any name has a URL", async ({ page, portent }) => {
  const name = "50% <b>off? #1 %41";
  await portent.deploy(name, orders);
  await page.goto("/networks");
  await page.getByRole("link", { name }).click();
  await page.getByRole("link", { name: "Alerts" }).click();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Alerts", exact: true })).toBeVisible();
  await expect(page.getByRole("navigation", { name: "You are here" })).toContainText(name);
  await page.goto("/networks/gone");
  await expect(page.getByRole("heading", { name: "There is no network “gone”" })).toBeVisible();
});

test("the theme and the zone are kept", async ({ page, portent }) => {
  await portent.deploy("orders", orders);
  await portent.send("orders", [order(0)]);
  await page.goto("/");
  await expect(page.getByRole("banner")).toContainText(/Event time2026-03-01 12:00:\d\d UTC/);
  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.getByRole("button", { name: "Local" }).click();
  await page.reload();
  await expect(page.getByRole("banner")).toContainText(/2026-03-01 13:00:\d\d UTC\+1/);
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(13, 15, 20)");
});

test("while the server is away, the page says how old it is", async ({ page, portent, watch }) => {
  watch.allow(connectionErrors);
  await portent.deploy("orders", orders);
  await page.goto("/networks");
  await expect(page.getByRole("link", { name: "orders" })).toBeVisible();
  await portent.stop();
  await expect(page.getByRole("banner")).toContainText(/What you see is \d+ s old/);
  await expect(page.getByRole("link", { name: "orders" })).toBeVisible();
  await expectAccessible(page);
  await portent.start();
  await expect(page.getByRole("status", { name: "Connection" })).toHaveText("Connected");
  await expect(page.getByText("The server does not answer")).toBeHidden();
});

test("a screen that cannot load leaves the frame working", async ({ page, portent, watch }) => {
  watch.allow(/ERR_FAILED|Failed to fetch dynamically|Unable to preload/);
  await portent.deploy("orders", orders);
  await page.goto("/networks");
  await expect(page.getByRole("link", { name: "orders" })).toBeVisible();
  await page.route("**/assets/*.js", (route) => route.abort());
  await page.getByRole("link", { name: "Refused events" }).click();
  await expect(page.getByRole("heading", { name: "This screen has failed" })).toBeVisible();
  await page.getByRole("navigation", { name: "Screens" }).getByRole("link", { name: "Networks" }).click();
  await expect(page.getByRole("link", { name: "orders" })).toBeVisible();
});

test("the policy runs no inline script or style, but lets in a style sheet with the nonce", async ({ page, watch }) => {
  watch.allow(/Content Security Policy|the policy's (script|style)-src/);
  await page.goto("/networks");
  await expect(page.getByRole("heading", { name: "Networks", exact: true })).toBeVisible();
  const effects = await page.evaluate(() => {
    const add = (tag: string, textContent: string, nonce = "") =>
      document.head.append(Object.assign(document.createElement(tag), { textContent, nonce }));
    const nonce = document.querySelector<HTMLElement>("meta[name=style-nonce]")!.nonce;
    add("script", "document.body.dataset.ran = 'yes'", nonce);
    add("style", "body { --plain: yes }");
    add("style", "body { --with-nonce: yes }", nonce);
    const style = getComputedStyle(document.body);
    return [document.body.dataset.ran ?? "", style.getPropertyValue("--plain"), style.getPropertyValue("--with-nonce")];
  });
  expect(effects).toEqual(["", "", "yes"]);
});

test.describe("the demo", () => {
  test.use({ command: "demo fraud" });

  test("says on every screen that it is a simulation", async ({ page }) => {
    await page.goto("/");
    await expect(page.getByRole("note")).toContainText("Simulation");
    await page.getByRole("navigation", { name: "Screens" }).getByRole("link", { name: "Alerts" }).click();
    await expect(page.getByRole("grid")).toContainText("••••");
    await expect(page.getByRole("note")).toContainText("Simulation");
  });
});

test.describe("with tokens", () => {
  test.use({ tokens: true });

  test("sign-in turns down a wrong token and a producer's, and leads on to the page that was asked for", async ({
    page,
    portent,
    watch,
  }) => {
    watch.allow(/status of 401/);
    await portent.deploy("orders", orders);
    await page.goto("/networks/orders/alerts");
    await signIn(page, "portent_wrong");
    await expect(page.getByRole("alert")).toHaveText("The token is unknown or has been revoked.");
    await expectAccessible(page);
    await signIn(page, await portent.token("till", "producer"));
    await expect(page.getByRole("alert")).toContainText("can only send events");
    await signIn(page, ` ${await portent.token("day-shift", "operator")} `);
    await expect(page.getByRole("heading", { name: "Alerts", exact: true })).toBeVisible();
    await page.reload();
    await expect(page.getByRole("complementary", { name: "Sidebar" })).toContainText("day-shiftoperator");
    expect(await page.evaluate(() => localStorage.getItem("portent.token"))).toBeNull();
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.reload();
    await expect(page.getByRole("heading", { name: "Sign in to Portent" })).toBeVisible();
  });

  test("a revoked token is signed out", async ({ page, portent, watch }) => {
    watch.allow(/status of 401/);
    await page.goto("/");
    await signIn(page, await portent.token("leaver", "viewer"));
    await expect(page.getByRole("button", { name: "New network" })).toBeDisabled();
    await portent.call("DELETE /tokens/leaver");
    await expect(page.getByText("Your token is no longer valid.")).toBeVisible();
  });
});
