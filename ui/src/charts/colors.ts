/** One of eight colours that can be told apart, as CSS. A negative index is grey. */
export const seriesColor = (index: number) => (index < 0 ? "var(--series-other)" : `var(--series-${index % 8})`);
