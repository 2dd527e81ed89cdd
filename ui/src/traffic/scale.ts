import type { Minute } from "./events";
import type { Section } from "./road";

export type Quantity = "speed" | "density";

/** The density at which the scale ends. */
export const densest = 160;

/** A loop's minute as a number, or undefined if it has none. An empty road has no speed. */
export function valueOf(quantity: Quantity, minute: Minute, section: Section) {
  if (quantity === "density") return minute.average_occupancy * section.densityPerOccupancy;
  return minute.average_speed >= 0 ? minute.average_speed : undefined;
}

/** From 0, free, to 1, jammed. */
export const severity = (quantity: Quantity, value: number, section: Section) =>
  Math.max(0, Math.min(1, quantity === "speed" ? 1 - value / section.freeSpeed : value / densest));

// Lightness runs one way along each scale, so they can be read without telling red from green.
const stops = {
  light: [
    [222, 240, 234],
    [250, 226, 150],
    [243, 150, 80],
    [204, 56, 66],
    [104, 20, 72],
  ],
  dark: [
    [24, 50, 52],
    [104, 84, 40],
    [190, 96, 48],
    [246, 110, 110],
    [255, 214, 222],
  ],
};

export function colorOf(share: number, dark: boolean) {
  const scale = stops[dark ? "dark" : "light"];
  const place = Math.min(share * (scale.length - 1), scale.length - 1.001);
  const [from, to] = scale.slice(Math.floor(place)) as [number[], number[]];
  return `rgb(${from.map((channel, i) => Math.round(channel + (to[i]! - channel) * (place % 1))).join(" ")})`;
}

export const gradient = (dark: boolean) =>
  `linear-gradient(to right, ${[0, 0.25, 0.5, 0.75, 1].map((share) => colorOf(share, dark)).join()})`;
