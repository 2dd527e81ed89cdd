import { lazy, Suspense } from "react";
import type { CanvasProps } from "./Canvas";
import "./charts.css";

export type { ChartOption } from "./Canvas";

const Canvas = lazy(() => import("./Canvas"));

/**
 * An ECharts chart in the dashboard's theme. Any colour in the option may be a token, such as "var(--accent)".
 * The label says in words what the chart shows.
 */
export function Chart({ label, height, ...canvas }: CanvasProps & { label: string; height: number | string }) {
  return (
    <div className="chart" role="img" aria-label={label} style={{ height }}>
      <Suspense>
        <Canvas {...canvas} />
      </Suspense>
    </div>
  );
}
