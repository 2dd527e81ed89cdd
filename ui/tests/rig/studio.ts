import { expect, type Page } from "@playwright/test";

/** A card that spends over 1,500 in ten minutes gives a Rapid. The emoji stand before an expression on its line. */
export const cards = `{"epn": {
  "name": "cards",
  "time": {"clock": "event"},
  "events": [
    {"name": "Payment", "attributes": [{"name": "card", "type": "String", "sensitive": true}, {"name": "amount", "type": "Double"}]},
    {"name": "Rapid", "attributes": [{"name": "card", "type": "String"}, {"name": "total", "type": "Double"}]},
    {"name": "Huge", "attributes": [{"name": "amount", "type": "Double"}]}
  ],
  "tables": [{"name": "Trusted", "columns": [{"name": "holder", "type": "String"}]}],
  "epas": [
    {
      "name": "RapidSpending", "epaType": "Aggregate",
      "key": "card", "window": {"type": "Rolling", "duration": "10m"},
      "inputEvents": [{"name": "Payment"}],
      "computedVariables": [{"name": "total", "aggregationType": "Sum", "Payment": "Payment.amount"}],
      "assertion": "total > 1500",
      "derivedEvents": [{"name": "Rapid", "expressions": {"card": "context.card", "total": "total"}}]
    },
    {
      "name": "HugePayment", "epaType": "Basic",
      "inputEvents": [{"description": "💳💳 größer", "name": "Payment", "filterExpression": "Payment.amount > 9000"}],
      "derivedEvents": [{"name": "Huge", "expressions": {"amount": "Payment.amount"}}]
    }
  ]
}}
`;

export const studio = "/networks/cards/studio";

export const cardNumber = (n: number) => `411111111111000${n}`;

export const payment = (minute: number, card: number, amount: number) => ({
  Name: "Payment",
  OccurrenceTime: Date.parse("2026-03-01T12:00:00Z") + minute * 60_000,
  card: cardNumber(card),
  amount,
});

export const editorOf = (page: Page, name = "Rules") => page.getByRole("textbox", { name, exact: true });

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

export const tab = (page: Page, name: string) => page.getByRole("navigation", { name: "Studio" }).getByRole("link", { name });

export const selection = (page: Page) => page.evaluate(() => String(getSelection()));

/** Selects a text with the editor's own search. */
export async function find(page: Page, text: string, editor = "Rules") {
  await editorOf(page, editor).press("Control+Home");
  await page.keyboard.press("Control+f");
  await page.getByRole("textbox", { name: "Find" }).pressSequentially(text);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await expect.poll(() => selection(page)).toBe(text);
}

export async function replace(page: Page, text: string, by: string, editor = "Rules") {
  await find(page, text, editor);
  await page.keyboard.insertText(by);
}

export async function drop(page: Page, name: string, bytes: Buffer) {
  const dataTransfer = await page.evaluateHandle(
    ([name, bytes]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    [name, [...bytes]] as const,
  );
  await page.getByRole("heading", { level: 1 }).dispatchEvent("drop", { dataTransfer });
}
