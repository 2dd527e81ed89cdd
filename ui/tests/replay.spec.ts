import type { Page } from "@playwright/test";
import { connectionErrors, expect, expectAccessible, readText, test } from "./rig";
import { expectCount, expectIds, expectState, ids, large, rows } from "./rig/feed";
import { noon, order, orders, range } from "./rig/orders";

const alerts = "/networks/orders/alerts";
const iso = (seconds: number) => new Date(noon + seconds * 1000).toISOString().replace(".000", "");
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const label = (page: Page) => page.getByText("Replay", { exact: true });
const expectAddress = (page: Page, at: string | null) => expect.poll(() => new URL(page.url()).searchParams.get("at")).toBe(at);

test.describe("the feed", () => {
  test.beforeEach(({ portent }) => portent.deploy("orders", orders));

  test("scrubs and steps by the keys, keeps its place in the URL, and plays on until it is live", async ({ page, portent }) => {
    await portent.send("orders", large(1, 8));
    await page.goto(alerts);
    await expectState(page, "Live");
    await expect(label(page)).toBeHidden();
    for (let i = 0; i < 5; i++) await page.getByRole("slider").press("ArrowLeft");
    await expectIds(page, [3, 2, 1]);
    await expect(label(page)).toBeVisible();
    await expectAddress(page, iso(4));

    await page.reload();
    await expectState(page, "Replay, paused");
    await expectIds(page, [3, 2, 1]);
    await expect(button(page, "On past the next event")).toBeEnabled();
    await page.keyboard.press("n");
    await expectIds(page, [4, 3, 2, 1]);
    await expectAccessible(page);
    await button(page, "Back to the first stored event").click();
    await expect(page.getByRole("heading", { name: "Nothing before this time" })).toBeVisible();

    await portent.send("orders", [order(9)]);
    for (const key of ">>>p") await page.keyboard.press(key);
    await expectState(page, "Live");
    await expectIds(page, range(1, 9).reverse());
    await expect(page).toHaveURL(`${alerts}?speed=10`);
  });

  test("changes its speed and granularity midway, and counts what it leaves out", async ({ page, portent }) => {
    // The hour between the first order and the others holds the replay until its speed changes.
    const later = range(3600, 3719).map((id) => order(id, { note: id % 2 ? "odd" : "even" }));
    await portent.send("orders", [order(1), ...later]);
    await page.goto(`${alerts}?at=${iso(1)}&to=${iso(4000)}`);
    await button(page, "Play").click();
    await expectState(page, "Replay at 1×");
    await expectIds(page, [1]);
    await page.getByLabel("Granularity").selectOption("One in 1 min");
    await page.getByLabel("Key", { exact: true }).selectOption("of each note");
    await page.getByLabel("Speed").selectOption("3600×");
    await expectState(page, "Replay, paused at its end");
    await expectIds(page, [3719, 3718, 3659, 3658, 1]);
    await expect(rows(page).first()).toContainText("+29");
    await expect(page.getByText("116 left out")).toBeVisible();
    await button(page, "Go live").click();
    await expectCount(page, 121);
  });

  test("goes to a time before its rows, and keeps a sensitive search out of every URL", async ({ page, portent }) => {
    const urls: string[] = [];
    page.on("request", (request) => urls.push(request.url())).on("websocket", (socket) => urls.push(socket.url()));
    const card = "4111222233334444";
    await portent.send(
      "orders",
      range(1, 900).map((id) => order(id, { card: id % 2 ? card : "other" })),
    );
    await page.goto(`${alerts}?to=${iso(1000)}&speed=600`);
    await page.getByRole("searchbox").fill(card);
    await expect(page.getByRole("img", { name: "450 events by time and type" })).toBeVisible();
    await page.getByLabel("Position").fill("2026-03-01T12:00:06");
    await expectIds(page, [5, 3, 1]);
    await button(page, "Play").click();
    await expectCount(page, 450);
    await expect(rows(page).first()).toContainText("••••4444");
    expect([...urls, page.url(), await page.getByRole("grid").innerText()].filter((text) => text.includes(card))).toEqual([]);
  });

  test("goes on over a restart, and neither loses nor repeats an event", async ({ page, portent, watch }) => {
    watch.allow(connectionErrors);
    watch.allow(/status of 400/);
    await portent.send("orders", [...large(1, 2), ...large(3601, 3603)]);
    await page.goto(`${alerts}?at=${iso(1)}&to=${iso(4000)}`);
    await button(page, "Play").click();
    await expectIds(page, [2, 1]);
    await portent.stop("SIGKILL");
    await expect(page.getByText("The replay has lost its connection")).toBeVisible();
    await page.getByLabel("Speed").selectOption("3600×");
    await portent.start();
    await expectState(page, "Replay, paused at its end");
    expect(await ids(page)).toEqual([3603, 3602, 3601, 2, 1]);
  });

  test("says when the server plays too many replays, and plays once there is room", async ({ page, portent, watch }) => {
    watch.allow(connectionErrors);
    watch.allow(/status of 400/);
    await portent.send("orders", large(1, 2));
    await page.goto(alerts);
    const others = await page.evaluateHandle(async () => {
      const sockets = Array.from({ length: 64 }, () => new WebSocket(`ws://${location.host}/api/v1/networks/orders/replay`));
      await Promise.all(sockets.map((socket) => new Promise((opened) => (socket.onopen = opened))));
      return sockets;
    });
    await button(page, "Pause").click();
    await expect(page.getByText("A server plays at most 64 replays at once.")).toBeVisible();
    await others.evaluate((sockets) => sockets[0]!.close());
    await expectState(page, "Replay, paused at its end");
    await expect(page.getByText("at most 64")).toBeHidden();
  });

  test("marks a result that shedding may have touched", async ({ page, portent }) => {
    await page.routeWebSocket(/stream/, (socket) =>
      socket.connectToServer().onMessage((text) => socket.send(String(text).replace('"id":2,', '"id":2,"Incomplete":true,'))),
    );
    await page.goto(alerts);
    await expectState(page, "Live");
    await portent.send("orders", large(1, 2));
    await expectIds(page, [2, 1]);
    await expect(rows(page).first().getByText("incomplete", { exact: true })).toBeVisible();
    await expect(page.getByText(/incomplete/i)).toHaveCount(1);
  });
});

test("the traffic screen plays a time that its live charts no longer reach", async ({ page, portent }) => {
  await portent.deploy("traffic", readText("rules/traffic.json"));
  const reading = (minute: number, speed: number) => ({
    Name: "AverageDensityAndSpeedPerLocation",
    OccurrenceTime: noon + minute * 60_000 + 1000,
    sensorId: "m02",
    average_flow: 10,
    average_occupancy: 0.1 + (minute % 7) / 100,
    average_speed: speed,
  });
  await portent.send(
    "traffic",
    range(0, 300).map((minute) => reading(minute, minute < 10 ? 30 : minute < 100 ? 60 : 90)),
  );
  const loop = (speed: number) => page.getByRole("img", { name: new RegExp(`^km 2, loop m02: ${speed} km/h`) });
  await page.goto(`/networks/traffic/traffic?at=${iso(9 * 60)}`);
  await expect(label(page)).toBeVisible();
  await expect(loop(30)).toBeVisible();
  await button(page, "Play").click();
  await expect(loop(60)).toBeVisible();
  await page.getByRole("link", { name: "Results" }).click();
  await expect(button(page, "Pause")).toBeVisible();
  await expect(label(page)).toBeVisible();
  await page.getByRole("link", { name: "Corridor" }).click();
  await page.getByLabel("Speed", { exact: true }).selectOption("3600×");
  await expect(label(page)).toBeHidden();
  await expectAddress(page, null);
  await expect(page.getByRole("slider")).toHaveAttribute("aria-valuetext", "Live");
});
