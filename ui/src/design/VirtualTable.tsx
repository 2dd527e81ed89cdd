import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, ArrowUp } from "lucide-react";
import { memo, useEffect, useId, useRef, useState, type CSSProperties, type KeyboardEvent, type ReactNode } from "react";
import { classes } from "../lib/classes";

export interface Column<Row> {
  id: string;
  header: ReactNode;
  /** A track of a CSS grid, such as "120px" or "minmax(0, 1fr)". */
  width: string;
  right?: boolean;
  sortable?: boolean;
  cell: (row: Row) => ReactNode;
}

type Key = string | number;

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  /** Keep it the same between renders, so that rows are not drawn again. */
  columns: readonly Column<Row>[];
  rowKey: (row: Row) => Key;
  rowHeight?: number;
  selected?: Key;
  sort?: { id: string; descending: boolean };
  onSort?: (id: string) => void;
  /** On a click or Enter. */
  onOpen?: (row: Row) => void;
  onNearEnd?: () => void;
  /** Says whether the user is reading (pointing, scrolled down or using the keys), so that the rows can be held still. */
  onReading?: (reading: boolean) => void;
}

const headHeight = 32;

/** A table that draws only the rows in view. It is one tab stop; the arrows, j, k, Home, End and the page keys move within it. */
export function VirtualTable<Row>({
  label,
  rows,
  columns,
  rowKey,
  rowHeight = 36,
  selected,
  sort,
  onSort,
  onOpen,
  onNearEnd,
  onReading,
}: Props<Row>) {
  const scroller = useRef<HTMLDivElement>(null);
  const id = useId();
  const [activeKey, setActiveKey] = useState<Key>();
  const [pointing, setPointing] = useState(false);
  const [scrolled, setScrolled] = useState(false);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    scrollMargin: headHeight,
    scrollPaddingStart: headHeight,
    overscan: 6,
  });
  const items = virtualizer.getVirtualItems();

  const reading = pointing || scrolled || activeKey !== undefined;
  useEffect(() => {
    onReading?.(reading);
    return () => onReading?.(false);
  }, [reading, onReading]);

  const nearEnd = (items.at(-1)?.index ?? -Infinity) >= rows.length - 20;
  useEffect(() => {
    if (nearEnd) onNearEnd?.();
  }, [nearEnd, rows.length, onNearEnd]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    const at = rows.findIndex((row) => rowKey(row) === (activeKey ?? selected));
    const page = Math.floor(event.currentTarget.clientHeight / rowHeight) - 1;
    const moves: Record<string, number> = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const move = moves[event.key];
    if (move !== undefined && rows.length > 0) {
      const to = Math.max(0, Math.min(rows.length - 1, at + move));
      setActiveKey(rowKey(rows[to]!));
      virtualizer.scrollToIndex(to);
      event.preventDefault();
    } else if (event.key === "Enter" && at >= 0) onOpen?.(rows[at]!);
    else if (event.key === "Escape") setActiveKey(undefined);
  }

  const active = items.find((item) => rowKey(rows[item.index]!) === activeKey);
  return (
    <div
      ref={scroller}
      className={classes("grid", onOpen && "opens")}
      style={{ "--columns": columns.map((column) => column.width).join(" ") } as CSSProperties}
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={active && `${id}-${active.index}`}
      onKeyDown={onKeyDown}
      onBlur={() => setActiveKey(undefined)}
      onScroll={(event) => setScrolled(event.currentTarget.scrollTop > 0)}
      onPointerMove={() => setPointing(true)}
      onPointerLeave={() => setPointing(false)}
    >
      <div className="grid-head" role="row" aria-rowindex={1}>
        {columns.map((column) => (
          <Heading key={column.id} column={column} descending={sort?.id === column.id ? sort.descending : undefined} onSort={onSort} />
        ))}
      </div>
      <div className="grid-body" role="rowgroup" style={{ height: virtualizer.getTotalSize() }}>
        {items.map(({ index, start }) => {
          const row = rows[index]!;
          const key = rowKey(row);
          return (
            <div
              key={key}
              id={`${id}-${index}`}
              className={classes("grid-row", key === activeKey && "active")}
              style={{ height: rowHeight, transform: `translateY(${start - headHeight}px)` }}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={key === selected}
              onClick={(event) => {
                if (!(event.target as Element).closest("a, button, input") && getSelection()?.isCollapsed !== false) onOpen?.(row);
              }}
            >
              <Cells row={row} columns={columns} />
            </div>
          );
        })}
      </div>
    </div>
  );
}

function Heading<Row>({ column, descending, onSort }: { column: Column<Row>; descending?: boolean; onSort?: (id: string) => void }) {
  const order = descending === undefined ? undefined : descending ? "descending" : "ascending";
  return (
    <div role="columnheader" className={classes("clip", column.right && "right")} aria-sort={order}>
      {column.sortable ? (
        <button type="button" onClick={() => onSort?.(column.id)}>
          {column.header}
          {order && (descending ? <ArrowDown aria-hidden /> : <ArrowUp aria-hidden />)}
        </button>
      ) : (
        column.header
      )}
    </div>
  );
}

function PlainCells<Row>({ row, columns }: { row: Row; columns: readonly Column<Row>[] }): ReactNode {
  return columns.map((column) => (
    <div key={column.id} role="gridcell" className={classes("clip", column.right && "right")}>
      {column.cell(row)}
    </div>
  ));
}

const Cells = memo(PlainCells) as typeof PlainCells;
