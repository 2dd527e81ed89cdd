const attributes = (types: Record<string, string>) => Object.entries(types).map(([name, type]) => ({ name, type }));

const passOn = (name: string, from: string, filterExpression: string, to: string, expressions: object = {}) => ({
  name,
  epaType: "Basic",
  inputEvents: [{ name: from, filterExpression }],
  derivedEvents: [{ name: to, expressions: { till: `${from}.till`, ...expressions } }],
});

/** A network with tables, several levels of rules, a loop, and a rule that fails on a bad code. */
export const shop = {
  epn: {
    name: "shop",
    description: "Payments at blocked merchants, and refunds that need a second look.",
    time: { clock: "event" },
    events: [
      { name: "Payment", attributes: attributes({ merchant: "String", till: "Integer", code: "String" }) },
      { name: "Refund", attributes: attributes({ till: "Integer", amount: "Double", cash: "Boolean" }) },
      { name: "BlockedPayment", attributes: attributes({ till: "Integer", city: "String" }) },
      { name: "Review", attributes: attributes({ till: "Integer", level: "Integer" }) },
    ],
    tables: [
      {
        name: "Tills",
        key: "id",
        columns: [...attributes({ id: "Integer", city: "String", opened: "Date" }), { name: "account", type: "String", sensitive: true }],
        rows: ["Lyon", "Grenoble", "Annecy", "Valence", "Chambéry"].map((city, i) => ({
          id: i + 1,
          city,
          opened: `202${i}-03-01T08:00:00Z`,
          account: `FR76300060000112345678901${i}`,
        })),
      },
      { name: "Blocked", columns: attributes({ merchant: "String" }), rows: [{ merchant: "m-13" }] },
    ],
    epas: [
      passOn("BlockedMerchant", "Payment", "InTable('Blocked', Payment.merchant)", "BlockedPayment", {
        city: "Lookup('Tills', Payment.till, 'city', 'unknown')",
      }),
      passOn("HighCode", "Payment", "Payment.code != '' and Abs(Payment.code) > 900", "Review", { level: "1" }),
      passOn("LargeRefund", "Refund", "Refund.amount > 500", "Review", { level: "1" }),
      passOn("ReviewBlocked", "BlockedPayment", "BlockedPayment.till > 0", "Review", { level: "1" }),
      passOn("Escalate", "Review", "Review.level < 2", "Review", { level: "Review.level + 1" }),
    ],
  },
};
