import { resolve } from "node:path";
import type { Page } from "@playwright/test";
import { expectAccessible } from "./index";

const sizes = [
  { width: 1920, height: 1080 },
  { width: 1280, height: 800 },
];

/** Saves the screen as .work/screenshots/NAME-THEME-WIDTH.png, in both themes and at both widths. SHOTS=light-1280 takes only that. */
export async function shoot(page: Page, name: string) {
  await page.mouse.move(0, 0);
  for (const colorScheme of ["dark", "light"] as const) {
    const wanted = sizes.filter(({ width }) => new RegExp(process.env.SHOTS ?? "").test(`${name}-${colorScheme}-${width}`));
    for (const size of wanted) {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      await page.setViewportSize(size);
      await page.evaluate(async () => {
        await document.fonts.ready;
        for (let frames = 0; frames < 10; frames++) await new Promise(requestAnimationFrame);
      });
      await page.screenshot({ path: resolve(import.meta.dirname, `../../.work/screenshots/${name}-${colorScheme}-${size.width}.png`) });
    }
    if (wanted.length > 0) await expectAccessible(page);
  }
}
