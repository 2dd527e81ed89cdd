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
}

export type Change = { arrived: DerivedEvent[] } | { held: boolean } | { below: number; page: Found };

export const feedOf = ({ events, older }: Found): Feed => ({
  rows: events,
  older,
  held: false,
  waiting: [],
  arrived: 0,
});

export function changed(feed: Feed, change: Change): Feed {
  if ("page" in change) {
    // The rows may have been cut while the page was on its way.
    return change.below === feed.older ? { ...feed, rows: feed.rows.concat(change.page.events), older: change.page.older } : feed;
  }
  if ("held" in change) return released({ ...feed, held: change.held });
  if (change.arrived.length === 0) return feed;
  return released({
    ...feed,
    waiting: change.arrived.toReversed().concat(feed.waiting).slice(0, maxRows),
    arrived: feed.arrived + change.arrived.length,
  });
}

function released(feed: Feed): Feed {
  if (feed.held || feed.arrived === 0) return feed;
  const rows = feed.waiting.concat(feed.rows).slice(0, maxRows);
  const cut = feed.arrived + feed.rows.length > maxRows;
  return { ...feed, rows, older: cut ? rows.at(-1)!.Cursor - 1 : feed.older, waiting: [], arrived: 0 };
}
