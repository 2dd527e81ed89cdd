import type { Page } from "@playwright/test";
import { expect } from ".";
import { order, range } from "./orders";

export const rows = (page: Page) => page.getByRole("grid").getByRole("rowgroup").getByRole("row");
export const ids = async (page: Page) => (await rows(page).allInnerTexts()).map((text) => Number(/id (\d+)/.exec(text)![1]));
export const expectIds = (page: Page, wanted: number[]) => expect.poll(() => ids(page)).toEqual(wanted);
export const expectState = (page: Page, state: string) => expect(page.getByRole("status", { name: "Feed" })).toHaveText(state);
export const expectCount = (page: Page, count: number) =>
  expect(page.getByRole("grid")).toHaveAttribute("aria-rowcount", String(count + 1));
export const large = (from: number, to: number) => range(from, to).map((id) => order(id));
