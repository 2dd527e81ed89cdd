import type { Group } from "./arrange";

/** Where a vertex is, and in which direction its label lies. */
export interface Spot {
  x: number;
  y: number;
  angle: number;
}

const margin = { x: 46, y: 30 };
/** The shape of the card that the drawing should fill. */
const aspect = 1.3;

/**
 * Puts each group on a ring, around its hub if one outranks the rest by far, and the rings in rows.
 * Unlike a layout by forces, this moves a vertex only when the groups change.
 */
export function layOut(groups: Group[], rankOf: (name: string) => number) {
  const rings = groups.map(({ names }) => {
    const [first, second] = names.toSorted((a, b) => rankOf(b) - rankOf(a));
    const centre = names.length > 3 && rankOf(first!) > 1.5 * rankOf(second!) ? first : undefined;
    const radius = Math.max(centre === undefined ? (names.length > 2 ? 34 : 16) : 44, 5.6 * names.length);
    return {
      centre,
      radius,
      rim: names.filter((name) => name !== centre),
      width: 2 * (radius + margin.x),
      height: 2 * (radius + margin.y),
    };
  });
  const inRows = (limit: number) => {
    const rows: { rings: typeof rings; width: number; height: number }[] = [];
    for (const ring of rings) {
      let row = rows.at(-1);
      if (!row || row.width + ring.width > limit) rows.push((row = { rings: [], width: 0, height: 0 }));
      row.rings.push(ring);
      Object.assign(row, { width: row.width + ring.width, height: Math.max(row.height, ring.height) });
    }
    return { rows, width: Math.max(420, ...rows.map(({ width }) => width)), height: rows.reduce((sum, { height }) => sum + height, 0) };
  };
  const extent = ({ width, height }: { width: number; height: number }) => Math.max(width, height * aspect);
  const { rows, width, height } = Array.from({ length: 40 }, (_, i) => inRows(300 + 40 * i)).reduce((a, b) =>
    extent(b) < extent(a) ? b : a,
  );

  const spots = new Map<string, Spot>();
  let top = 0;
  for (const row of rows) {
    let left = (width - row.width) / 2;
    for (const { centre, radius, rim, width } of row.rings) {
      const [x, y] = [left + width / 2, top + row.height / 2];
      if (centre !== undefined) spots.set(centre, { x, y, angle: Math.PI / 2 });
      rim.forEach((name, i) => {
        // No spoke points straight down, where a centre has its label.
        const angle = 2 * Math.PI * ((i + 0.5) / rim.length + 0.25);
        spots.set(name, { x: x + radius * Math.cos(angle), y: y + radius * Math.sin(angle), angle });
      });
      left += width;
    }
    top += row.height;
  }
  return { spots, width, height };
}
