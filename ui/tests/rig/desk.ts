import { readText, type Portent } from "./portent";

export const desk = "/networks/fraud/desk";

export const fraudRules = () => readText("rules/fraud.json").replace(`"events": [`, `"time": {"clock": "event", "idle": 0}, "events": [`);

/** Makes payments for rules/fraud.json, each a step after the last. */
export function payer(step: number) {
  let count = 0;
  return (card: string, amount: number, country = 49, more: object = {}) => ({
    Name: "Transaction",
    OccurrenceTime: Date.UTC(2026, 2, 1, 11) + step * count++,
    transaction_id: `t${count}`,
    card_pan: card,
    amount_eur: amount,
    acquirer_country: country,
    terminal_id: `till-${country}`,
    is_cnp: 0,
    cvv_validation: 16,
    ...more,
  });
}

/** Sends events, and waits until the cases have them. */
export async function sendToDesk(portent: Portent, events: object[]) {
  await portent.send("fraud", events);
  await portent.call(`GET ${desk}?settle`);
}

/** Gives a function that makes the payments for so many more cases, each of one alert, and each ranked above the last. */
export function caseMaker() {
  const pay = payer(1);
  let made = 0;
  return (count: number) =>
    Array.from({ length: count }, () => `4929${String(++made).padStart(12, "0")}`).flatMap((card, i) => [
      pay(card, made - count + i + 1),
      pay(card, 1, 33),
    ]);
}
