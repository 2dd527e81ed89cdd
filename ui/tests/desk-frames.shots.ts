import { setTimeout as pause } from "node:timers/promises";
import { expect, test } from "./rig";
import { caseMaker, desk, fraudRules, sendToDesk } from "./rig/desk";

const seconds = 15;

// This prints times and judges none. Run it alone, on a quiet machine:
//   FRAMES=1 npx playwright test --project=screenshots desk-frames
test("frame times of the queue", async ({ page, portent }) => {
  test.skip(!process.env.FRAMES, "it is a measurement; set FRAMES=1");
  const cases = caseMaker();
  await portent.deploy("fraud", fraudRules());
  await sendToDesk(portent, cases(10_000));
  await page.goto(desk);
  await expect(page.getByRole("grid")).toHaveAttribute("aria-rowcount", "10001");

  // The page's own CPU time says something even on a busy machine.
  const browser = await page.context().newCDPSession(page);
  await browser.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () => (await browser.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value * 1000;

  async function scroll(label: string) {
    const before = await busy();
    const frames = await page.getByRole("grid").evaluate(async (grid, millis) => {
      const stamps = [await new Promise(requestAnimationFrame)];
      while (stamps.at(-1)! - stamps[0]! < millis) {
        grid.scrollTop += 40;
        stamps.push(await new Promise(requestAnimationFrame));
      }
      return stamps.slice(1).map((stamp, i) => stamp - stamps[i]!);
    }, seconds * 1000);
    const at = (share: number) => frames.toSorted((a, b) => a - b)[Math.ceil(share * frames.length) - 1]!.toFixed(1);
    console.log(`${label}: ${frames.length} frames; median ${at(0.5)} ms, 95% ${at(0.95)} ms, 99% ${at(0.99)} ms, longest ${at(1)} ms`);
    console.log(`  ${(((await busy()) - before) / frames.length).toFixed(1)} ms of the main thread's CPU time a frame`);
  }

  async function alert() {
    const began = performance.now();
    for (let tenth = 1; tenth <= seconds * 10; tenth++) {
      await portent.send("fraud", cases(100));
      await pause(began + tenth * 100 - performance.now());
    }
    const sent = performance.now();
    await portent.call(`GET ${desk}?settle`);
    console.log(
      `sent ${Math.round((seconds * 1e6) / (sent - began))} alerts a second; the desk had them ${Math.round(performance.now() - sent)} ms later`,
    );
  }

  await scroll("with no alerts");
  await Promise.all([scroll("with 1,000 alerts a second"), alert()]);
});
