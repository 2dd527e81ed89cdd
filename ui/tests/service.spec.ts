import { connectionErrors, expect, expectAccessible, signIn, test, type Portent } from "./rig";
import { order, orders, range } from "./rig/orders";
import { partsOf, ticks } from "./rig/service";

const screen = "/networks/ticks/service";
const shorterWindow = { action: "parameter", rule: "Pairs", parameter: "window", bound: "2s" };

/** Ticks of ten symbols for some seconds of event time, which fill the window whatever the speed of the machine. */
const fill = (portent: Portent, from: number, to: number) =>
  portent.send(
    "ticks",
    range(from * 2000, to * 2000 - 1).map((i) => ({ Name: "Tick", OccurrenceTime: i >> 1, symbol: `S${i % 10}`, price: 100 + (i % 7) })),
  );

test("a network without levels shows its measurements, and how to declare some", async ({ page, portent }) => {
  const { chart, dial, entries } = partsOf(page);
  await portent.deploy("orders", orders);
  await page.goto("/networks/orders");
  await page.getByRole("link", { name: "Service" }).click();
  await expect(page.getByText("This network declares no service levels, so it is never adapted.")).toBeVisible();
  await expect(chart("Latency")).toHaveAccessibleName(/not measured$/);
  await expect(entries).toHaveCount(0);
  await expect(dial("shards")).toContainText("Hand only");
  await portent.send("orders", [order(1)]);
  await expect(chart("Latency")).toHaveAccessibleName(/between .+s and .+s$/);

  const example = JSON.parse(`{${await page.locator("pre").innerText()}}`) as object;
  await portent.deploy("orders", { epn: { ...orders.epn, ...example } });
  await expect(partsOf(page).level("Latency")).toContainText("at most 500 ms");
  await expect(dial("shards")).toContainText("The loop");
});

test("the loop mends a broken level, and the timeline says why", async ({ page, portent }) => {
  const { level, chart, dial, entries } = partsOf(page);
  await portent.deploy("ticks", ticks({ memory: "150kB", completeness: 0.5, settle: "1s", actions: [shorterWindow] }));
  await page.goto(screen);
  await expect(level("Memory")).toContainText(/Holds.*at most 150 kB/);
  await expect(page.getByRole("status", { name: "Verdict" })).toHaveText("No level is broken");

  await fill(portent, 0, 8);
  await expect(level("Memory")).toContainText("Broken");
  await expect(level("Completeness")).toContainText("Holds");
  await expect(page.getByRole("status", { name: "Verdict" })).toHaveText("1 level broken");
  await expectAccessible(page);
  await expect(entries.filter({ hasText: "set window of Pairs" }).last()).toContainText(
    /by server.*memory is .* against a level of 150 kB/,
  );
  await expect(dial("window of Pairs")).toContainText("usually 8s");
  await expect(chart("Memory")).toHaveAccessibleName(/against a level of 150 kB, actions marked: \d/);

  await fill(portent, 30, 31);
  await expect(level("Memory")).toContainText("Holds");
  await expect(entries.filter({ hasText: "Recovery" })).toContainText("memory holds again");
  await page.getByRole("button", { name: "Actions" }).click();
  await expect(entries.filter({ hasText: "Recovery" })).toBeHidden();
  await expect(entries.first()).toContainText("window of Pairs");
});

test.describe("with tokens", () => {
  test.use({ tokens: true });

  test("an operator holds a dial and gives it back, and a viewer only watches", async ({ page, portent, newPage, watch }) => {
    watch.allow(/status of 422/);
    const shed = [
      { action: "shed", event: "Tick", by: "nth" },
      { action: "shed", event: "Tick", rule: "Pairs", by: "random" },
    ];
    await portent.deploy("ticks", ticks({ latency: "1m", completeness: 0.5, actions: shed }));
    const viewer = await newPage();
    for (const [role, browser] of Object.entries({ operator: page, viewer })) {
      await browser.goto(screen);
      await signIn(browser, await portent.token(role === "viewer" ? "ben" : "ada", role));
    }
    const { dial, dialog, entries } = partsOf(page);
    const [source, rule] = ["shedding of Tick by turn", "shedding of Tick at Pairs"];

    await dial(source).getByRole("button", { name: "Set" }).press("Enter");
    await dialog.getByLabel("Value").selectOption("50%");
    await expect(dialog).toContainText("Shed events are lost");
    await expectAccessible(page);
    await dialog.getByLabel("Comment").fill("<b>a drill</b>");
    await page.keyboard.press("Enter");
    await expect(dial(source)).toContainText(/50% usually 0%.*Held by hand/);
    await expect(entries.first()).toContainText(/by ada.*set shedding of Tick by turn to 50%<b>a drill<\/b>/);
    await fill(portent, 0, 1);
    await expect(page.getByText("1,000 events shed")).toBeVisible();

    await dial(rule).getByRole("button", { name: "Set" }).click();
    await dialog.getByLabel("Value").selectOption("20%");
    await dialog.getByRole("button", { name: "Set and hold" }).click();
    await expect(dialog.getByRole("alert")).toContainText("would leave 40% of the events");
    await page.keyboard.press("Escape");
    await expect(dial(rule)).toContainText(/\D0%0% to .*The loop/);

    const watched = partsOf(viewer).dial(source);
    await expect(watched).toContainText("Held by hand");
    await expect(watched.getByRole("button", { name: "Set" })).toBeDisabled();
    await expect(watched.getByRole("button", { name: "Give back" })).toBeDisabled();

    await dial(source).getByRole("button", { name: "Give back" }).click();
    await dialog.getByRole("button", { name: "Give back" }).click();
    await expect(watched).toContainText(/\D0%0% to .*The loop/);
    await expect(dial(source).getByRole("button", { name: "Set" })).toBeFocused();
  });
});

test("advice changes nothing until it is accepted", async ({ page, portent }) => {
  const { dial, dialog, entries } = partsOf(page);
  await portent.deploy("ticks", ticks({ memory: "150kB", mode: "advise", settle: "1s", actions: [shorterWindow] }));
  await fill(portent, 0, 8);
  await page.goto(screen);
  await expect(page.getByText("The loop only advises")).toBeVisible();
  await expect(entries.filter({ hasText: "Advice" }).first()).toContainText("set window of Pairs");
  await expect(dial("window of Pairs")).toContainText(/Pairs8s.*Hand, on advice/);
  await page.getByRole("button", { name: "Accept the advice" }).click();
  const [, value] = /window of Pairs to (\ds)/.exec(await dialog.innerText())!;
  await dialog.getByRole("button", { name: "Accept" }).click();
  await expect(dial("window of Pairs")).toContainText(new RegExp(`${value} usually 8s.*Held by hand`));
  await expect(page.getByRole("button", { name: "Accept the advice" })).toBeHidden();
});

test("among thousands of rules, the order and the chosen one are in the URL", async ({ page, portent }) => {
  const { epn } = ticks({ latency: "1m" });
  const more = range(1, 2000).map((i) => ({
    ...epn.epas[1],
    name: `Watch${i}`,
    inputEvents: [{ name: "Tick", filterExpression: `Tick.symbol = 'W${i}'` }],
  }));
  await portent.deploy("ticks", { epn: { ...epn, epas: [...more, ...epn.epas] } });
  await fill(portent, 0, 1);
  await page.goto(`${screen}?rule=Gone&sort=nonsense`);
  const table = page.getByRole("grid", { name: "Rules" });
  const first = table.getByRole("row").nth(1);
  await expect(table).toHaveAttribute("aria-rowcount", "2003");
  expect(await table.getByRole("row").count()).toBeLessThan(30);
  await table.getByRole("button", { name: "Rule" }).click();
  await table.getByRole("button", { name: "Rule" }).click();
  await expect(first).toContainText("Watch2000");
  await table.getByRole("button", { name: "Memory" }).click();
  await expect(first).toContainText("Pairs");

  await table.press("ArrowDown");
  await table.press("Enter");
  await page.reload();
  await expect(first).toContainText("Pairs");
  const history = page.getByRole("region", { name: "Pairs" });
  await expect(history.getByRole("img", { name: /^Memory from .* and [\d.]+ kB$/ })).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await expect(history).toBeHidden();
  await page.keyboard.press("/");
  await page.keyboard.type("watch199");
  await expect(page.getByText("11 of 2,002")).toBeVisible();
});

test("old readings show their age, and vouch for no level", async ({ page, portent, watch }) => {
  watch.allow(connectionErrors);
  const { level, dial, dialog } = partsOf(page);
  await portent.deploy("ticks", ticks({ memory: "1GB" }));
  await page.goto(screen);
  await expect(level("Memory")).toContainText("Holds");
  await expect(page.locator("canvas").first()).toBeVisible();
  await portent.stop();
  await expect(page.getByText(/The newest reading is \d+ s old/)).toBeVisible();
  await expect(level("Memory")).toContainText("Not measured");
  await expect(page.getByRole("status", { name: "Verdict" })).toBeHidden();
  await dial("shards").getByRole("button", { name: "Set" }).click();
  await dialog.getByRole("button", { name: "Hold" }).click();
  await expect(dialog.getByRole("alert")).toHaveText("The server does not answer.");

  await portent.start();
  await expect(page.getByText("The newest reading is")).toBeHidden();
  await dialog.getByRole("button", { name: "Hold" }).click();
  await expect(dial("shards")).toContainText("Held by hand");
  await expect(level("Memory")).toContainText("Holds");

  await portent.call("POST /networks/ticks/stop");
  await expect(level("Memory")).toContainText("Not measured");
});
