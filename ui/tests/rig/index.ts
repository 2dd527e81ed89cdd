import { readFileSync } from "node:fs";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type BrowserContext, type Locator, type Page } from "@playwright/test";
import { Portent } from "./portent";

export { expect };
export { readText, type Portent } from "./portent";

/** What the browser logs while the server is away. */
export const connectionErrors = /ERR_(CONNECTION|INTERNET|EMPTY_RESPONSE|SOCKET|NETWORK)|WebSocket connection to|status of 503/;

/** Collects what must never happen in a page: a console error, an exception, a breach of the policy, a request to another host. */
class Watch {
  private readonly faults: string[] = [];
  private readonly allowed: RegExp[] = [];

  constructor(private readonly portent: Portent) {}

  /** Lets a console error pass that the test causes on purpose, such as /status of 409/. */
  allow = (error: RegExp) => void this.allowed.push(error);

  async over(context: BrowserContext) {
    const isForeign = (url: URL) => url.protocol !== "blob:" && url.host !== new URL(this.portent.url).host;
    context.on("console", (message) => message.type() === "error" && this.faults.push(`${message.text()} at ${message.location().url}`));
    context.on("weberror", (failure) => this.faults.push(String(failure.error().stack)));
    await context.route(isForeign, (route) => {
      this.faults.push(`a request to ${route.request().url()}`);
      return route.abort();
    });
    await context.addInitScript(() =>
      addEventListener("securitypolicyviolation", (event) =>
        console.error(`the policy's ${event.violatedDirective} blocked ${event.blockedURI}`),
      ),
    );
  }

  unexpected = () => this.faults.filter((fault) => !this.allowed.some((pattern) => pattern.test(fault)));
}

/** Fails on a serious or critical finding of axe. Each test ends with it; call it also while a dialog or a panel is open. */
export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"], preload: false })
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`))).toEqual([]);
}

export async function signIn(page: Page, token: string) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
}

/** Clicks, and gives the text of the file that is downloaded. */
export async function downloaded(button: Locator) {
  const [download] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
  return readFileSync(await download.path(), "utf8");
}

interface Fixtures {
  /** With `test.use({ tokens: true })` the server asks for a token. */
  tokens: boolean;
  /** "serve" with more flags, or "demo", which cannot be restarted. */
  command: string;
  portent: Portent;
  watch: Watch;
  /** Opens a second browser, watched like the first. */
  newPage: () => Promise<Page>;
}

export const test = base.extend<Fixtures>({
  tokens: [false, { option: true }],
  command: ["serve", { option: true }],
  async portent({ tokens, command }, use) {
    const portent = new Portent(tokens ? "the-admins-token-for-this-test" : undefined, command.split(" "));
    try {
      await portent.start();
      await use(portent);
    } finally {
      await portent.remove();
    }
  },
  baseURL: ({ portent }, use) => use(portent.url),
  watch: ({ portent }, use) => use(new Watch(portent)),
  async page({ page, watch }, use, info) {
    await watch.over(page.context());
    await use(page);
    expect(watch.unexpected()).toEqual([]);
    if (info.status === "passed" && page.url().startsWith("http")) await expectAccessible(page);
  },
  async newPage({ browser, watch, baseURL }, use) {
    const contexts: BrowserContext[] = [];
    await use(async () => {
      const context = await browser.newContext({ baseURL });
      contexts.push(context);
      await watch.over(context);
      return context.newPage();
    });
    for (const context of contexts) await context.close();
    expect(watch.unexpected()).toEqual([]);
  },
});
