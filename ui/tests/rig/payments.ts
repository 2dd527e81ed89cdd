const countries = [49, 49, 49, 33, 33, 44, 39, 34, 31, 48];

/** A seeded stream of card payments for rules/fraud.json, with an attack now and then. Each call gives the next second of it. */
export function payments(start: number) {
  let [state, time, serial] = [20260301, start, 0];
  const random = (below: number) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * below);
  const planned = new Map<number, object[]>();
  const newCard = () => {
    const country = countries[random(countries.length)]!;
    return {
      card_pan: `5413${String(random(1e6)).padStart(6, "0")}${String(random(1e6)).padStart(6, "0")}`,
      card_country: country,
      acquirer_country: country,
    };
  };
  const plan = (delay: number, payment: object) => planned.set(time + delay * 1000, [...(planned.get(time + delay * 1000) ?? []), payment]);

  return () => {
    const busy = 1 + Math.sin((time - start) / 500_000) ** 2 * 2;
    for (let n = random(3 * busy); n >= 0; n--) plan(0, newCard());
    const card = newCard();
    const attack = random(110 / busy);
    if (attack < 3) [1, 19.9, 140, 480].forEach((amount, i) => plan(i * 37 + random(20), { ...card, amount_eur: amount + random(20) }));
    else if (attack < 5) [card, { ...card, acquirer_country: 55 }].forEach((payment, i) => plan(i * 130, payment));
    else if (attack < 6)
      [90, 60, 80, 45, 70].forEach((amount_eur, i) => plan(i * 50, { ...card, amount_eur, card_exp_date: start + 2 * 86_400_000 }));
    const due = planned.get(time) ?? [];
    planned.delete(time);
    time += 1000;
    return due.map((payment, i) => ({
      Name: "Transaction",
      OccurrenceTime: time + i,
      transaction_id: `tx-${(++serial + 50_000).toString(36)}`,
      amount_eur: (300 + random(9000)) / 100,
      terminal_id: `pos-${1000 + random(9000)}`,
      card_exp_date: "2029-06-01T00:00:00Z",
      is_cnp: 0,
      cvv_validation: 16,
      ...payment,
    }));
  };
}
