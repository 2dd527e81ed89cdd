import type { DerivedEvent } from "../api/types";

import type { Found } from "./search";

export const maxRows = 20_000;

/** The rows are newest first, and have every match between their first and their last. */
export interface Feed {
  rows: DerivedEvent[];
  /** The cursor from which a search goes on below the rows, or 0. */
  older: number;
  held: boolean;
  /** The newest of what has arrived while the rows were held, and how many those were in all. */
  waiting: DerivedEvent[];
  arrived: number;
  /** In a replay, the time at which it started. The rows from there on were played, and may have left events out. */
  start?: number;
  omitted: number;
  /** Counts the starts, since a replay may start twice at one time. */
  rewinds: number;
}

export type Change =
  | { arrived: DerivedEvent[] }
  | { held: boolean }
  | { below: number; start?: number; page: Found }
  /** Becomes what a live feed had before a time. */
  | { rewound: Feed; start: number };

/** How many earlier events of its slice a played event stands for. An event's own members are all the network's. */
export const omittedFor = new WeakMap<DerivedEvent, number>();

export const feedOf = ({ events, older }: Pick<Found, "events" | "older">): Feed => ({
  rows: events,
  older,
  held: false,
  waiting: [],
  arrived: 0,
  omitted: 0,
  rewinds: 0,
});

export function changed(feed: Feed, change: Change): Feed {
  if ("rewound" in change) {
    const { rows, older } = released({ ...change.rewound, held: false });
    const events = rows.filter((event) => Date.parse(event.OccurrenceTime) < change.start);
    return { ...feedOf({ events, older }), held: feed.held, start: change.start, rewinds: feed.rewinds + 1 };
  }
  if ("page" in change) {
    // The rows may have been cut or rewound while the page was on its way.
    return change.below === feed.older && change.start === feed.start
      ? { ...feed, rows: feed.rows.concat(change.page.events), older: change.page.older }
      : feed;
  }
  if ("held" in change) return released({ ...feed, held: change.held });
  if (change.arrived.length === 0) return feed;
  return released({
    ...feed,
    waiting: change.arrived.toReversed().concat(feed.waiting).slice(0, maxRows),
    arrived: feed.arrived + change.arrived.length,
    omitted: change.arrived.reduce((sum, event) => sum + (omittedFor.get(event) ?? 0), feed.omitted),
  });
}

function released(feed: Feed): Feed {
  if (feed.held || feed.arrived === 0) return feed;
  const rows = feed.waiting.concat(feed.rows).slice(0, maxRows);
  const cut = feed.arrived + feed.rows.length > maxRows;
  return { ...feed, rows, older: cut ? rows.at(-1)!.Cursor - 1 : feed.older, waiting: [], arrived: 0 };
}
