import { expect, test } from "./rig";
import { order, orders, range } from "./rig/orders";

const seconds = 20;

// This prints and does not judge. It counts the CPU time of the page's thread, which a busy machine changes little.
test("the cost of 1,000 alerts a second", async ({ page, portent }) => {
  await portent.deploy("orders", orders);
  await page.goto("/networks/orders/alerts");
  await expect(page.getByRole("status", { name: "Feed" })).toHaveText("Live");
  const browser = await page.context().newCDPSession(page);
  await browser.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () => (await browser.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value;

  let sent = 0;
  for (const scrolling of [false, true]) {
    if (scrolling) {
      await page.getByRole("grid").evaluate((grid) => {
        const scroll = () => requestAnimationFrame(() => ((grid.scrollTop += 40), scroll()));
        scroll();
      });
    }
    const [before, start] = [await busy(), performance.now()];
    for (let batch = 1; batch <= 10 * seconds; batch++) {
      await portent.send(
        "orders",
        range(sent + 1, (sent += 100)).map((id) => order(id, { card: "5413330089010434", note: "a note" })),
      );
      await new Promise((resolve) => setTimeout(resolve, start + 100 * batch - performance.now()));
    }
    const [used, passed] = [(await busy()) - before, (performance.now() - start) / 1000];
    console.log(
      `${scrolling ? "scrolling" : "following"}: ${Math.round((1000 * seconds) / passed)} alerts/s, the thread busy ${Math.round((100 * used) / passed)}%`,
    );
  }
  await expect(page.getByRole("img", { name: `${sent.toLocaleString("en")} events by time and type` })).toBeVisible();
});
