import type { Page } from "@playwright/test";
import { expect, signIn, test, type Portent } from "./rig";
import { sendMarket, simulateMarket } from "./rig/market";

const screen = "/networks/market/market?graph=Watching";
const watchOf = async (portent: Portent) =>
  (await portent.call<{ rows: { symbol: string }[] }>("GET /networks/market/tables/WatchList")).rows.map(({ symbol }) => symbol);
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** After 13 minutes of a small market, which has no messages of its own, twelve authors write about each of three symbols. */
async function recommendThree(portent: Portent) {
  await simulateMarket(portent, "--sectors 2 --sector-size 3 --loners 0 --chatter 0 --duration 13m");
  const letters = [..."abcdefghijkl"];
  const messages = (time: string, authors: string[]) =>
    ["OIL1", "AIR2", "BANK6"].flatMap((symbol) =>
      authors.map((author) => ({
        Name: "Message",
        OccurrenceTime: `2026-03-02T${time}Z`,
        symbol,
        author,
        followers: 1000,
        text: `$${symbol} <b>merger</b> talks, says ${author}`,
      })),
    );
  const ticks = [100, 99].map((price) => ({ Name: "Tick", OccurrenceTime: "2026-03-02T08:23:30Z", symbol: "BANK6", price }));
  await portent.send("market", [...messages("08:13:00", ["ann"]), ...messages("08:23:30", letters), ...ticks]);
  await portent.call("POST /networks/market/clock", { until: "2026-03-02T08:24:00Z" });
}

test.describe("with tokens", () => {
  test.use({ tokens: true });

  test("two analysts accept at once, the graph follows, and a viewer cannot", async ({ page, newPage, portent }) => {
    await recommendThree(portent);
    const [bob, vic] = [await newPage(), await newPage()];
    for (const [tab, name, role] of [
      [page, "ann", "operator"],
      [bob, "bob", "operator"],
      [vic, "vic", "viewer"],
    ] as const) {
      await tab.goto(screen);
      await signIn(tab, await portent.token(name, role));
    }
    await expect(page.getByRole("listitem", { name: "OIL1" })).toContainText(/merger, talks, says.*12 mentions, usually 0\.1 · reach 12K/);
    await expect(page.getByRole("listitem", { name: "BANK6" })).toContainText("−1.00%");
    const cutShort = await page
      .getByRole("list", { name: "Recommended symbols" })
      .locator(".clip")
      .evaluateAll((parts) => parts.filter((part) => part.scrollWidth > part.clientWidth).map((part) => part.textContent));
    expect(cutShort).toEqual([]);
    await expect(button(vic, "Accept OIL1")).toHaveAttribute("aria-disabled", "true");
    await expect(page.getByRole("group", { name: "Load" })).toHaveCount(0);

    await Promise.all([button(bob, "Accept AIR2").click(), button(page, "Accept OIL1").click()]);
    await expect(button(page, "Stop watching OIL1")).toBeVisible();
    await expect(bob.getByText("AIR2 is on the watch list.")).toBeVisible();
    await expect(vic.getByRole("listitem", { name: "AIR2" })).toContainText("Watched");
    const audit = JSON.stringify(await portent.call("GET /audit?network=market"));
    for (const entry of [/"ann"[^}]*watch OIL1/, /"bob"[^}]*watch AIR2/]) expect(audit).toMatch(entry);
    await Promise.all([bob.close(), vic.close(), page.goto("about:blank")]);
    await portent.restart();
    expect(await watchOf(portent)).toEqual(["AIR2", "OIL1"]);

    await sendMarket(portent, "--sectors 2 --sector-size 3 --loners 0 --chatter 0 --start 2026-03-02T08:24:00Z --duration 3m");
    await page.goto(screen);
    await expect(page.getByRole("region", { name: "Graph", exact: true })).toContainText("6 vertices, 4 edges");
    await button(page, "Stop watching OIL1").click();
    await button(page, "Stop watching AIR2").click();
    await expect(page.getByRole("group", { name: "Watch list" })).toContainText("empty");
    expect(await watchOf(portent)).toEqual([]);
    await sendMarket(portent, "--sectors 2 --sector-size 3 --loners 0 --chatter 0 --start 2026-03-02T08:27:00Z --duration 20s");
    const { edges } = await portent.call<{ edges: unknown[] }>("GET /networks/market/graphs/Watching/snapshot");
    expect(edges).toEqual([]);
  });
});

test.describe("in the demo", () => {
  test.use({ command: "demo market" });

  test("there are recommendations, and the load can be multiplied", async ({ page, portent }) => {
    await page.goto("/networks/market/market");
    await expect(page.getByRole("list", { name: "Recommended symbols" }).getByRole("listitem").nth(4)).toContainText(/\d\.\d\d%/);
    await button(page, "×10").click();
    await expect(button(page, "×10")).toHaveAttribute("aria-pressed", "true");
    const ticksOf = async (rule: string) =>
      (await portent.call<{ rules: { name: string; events: number }[] }>("GET /networks/market/status")).rules.find(
        ({ name }) => name === rule,
      )!.events;
    await expect.poll(async () => (await ticksOf("Twins")) - (await ticksOf("Pairs"))).toBeGreaterThan(2000);
  });
});
