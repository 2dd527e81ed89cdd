/** A small network: each Order over 100 gives a Large, with its id, note and card. */
export const orders = {
  epn: {
    name: "orders",
    time: { clock: "event" },
    events: [
      {
        name: "Order",
        attributes: [
          { name: "id", type: "Long", required: true },
          { name: "amount", type: "Double", required: true },
          { name: "note", type: "String" },
          { name: "card", type: "String", sensitive: true },
        ],
      },
      {
        name: "Large",
        attributes: [
          { name: "id", type: "Long" },
          { name: "amount", type: "Double" },
          { name: "note", type: "String" },
          // It is not declared sensitive, but copies what is.
          { name: "payer", type: "String" },
        ],
      },
    ],
    epas: [
      {
        name: "OverHundred",
        epaType: "Basic",
        inputEvents: [{ name: "Order", filterExpression: "Order.amount > 100" }],
        derivedEvents: [
          { name: "Large", expressions: { id: "Order.id", amount: "Order.amount", note: "Order.note", payer: "Order.card" } },
        ],
      },
    ],
  },
};

export const noon = Date.parse("2026-03-01T12:00:00Z");

/** A large order, `id` seconds after noon. */
export const order = (id: number, more: object = {}) => ({ Name: "Order", OccurrenceTime: noon + id * 1000, id, amount: 150, ...more });

export const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
