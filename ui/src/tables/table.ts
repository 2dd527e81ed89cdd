import type { Attribute } from "../api/types";
import { mask } from "../events/catalog";
import type { Json, JsonObject } from "../lib/json";

export interface Table {
  name: string;
  key: string;
  columns: Attribute[];
  size: number;
  bytes: number;
  changed?: string;
  changedBy?: string;
  warnings?: string[];
}

export interface RowPage {
  rows: JsonObject[];
  next: number;
  size: number;
}

export const cellOf = (row: JsonObject, column: Attribute): Json =>
  column.sensitive ? mask(row[column.name] ?? null) : (row[column.name] ?? null);
