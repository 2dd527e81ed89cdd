import "./charts.css";

/** A trend without axes, from zero up. It goes beside the number that it is the history of. */
export function Sparkline({
  values,
  color = "var(--series-0)",
  width = 96,
  height = 26,
}: {
  values: number[];
  color?: string;
  width?: number | string;
  height?: number;
}) {
  if (values.length < 2) return null;
  const top = Math.max(...values) || 1;
  const line = values.map((value, i) => `${(100 * i) / (values.length - 1)},${1 + (height - 2) * (1 - value / top)}`).join(" ");
  return (
    <svg className="sparkline" viewBox={`0 0 100 ${height}`} preserveAspectRatio="none" style={{ color, width, height }} aria-hidden>
      <polygon points={`0,${height} ${line} 100,${height}`} />
      <polyline points={line} />
    </svg>
  );
}
