import { CircleAlert, TriangleAlert } from "lucide-react";
import type { Problem } from "./editor/Editor";

export function Problems({ label, list, onPick }: { label: string; list: Problem[]; onPick: (problem: Problem) => void }) {
  if (list.length === 0) return null;
  return (
    <ul className="studio-problems" aria-label={label}>
      {list
        .toSorted((a, b) => a.severity.localeCompare(b.severity))
        .map((problem, i) => {
          const [Icon, tone] = problem.severity === "error" ? [CircleAlert, "bad"] : [TriangleAlert, "warn"];
          return (
            <li key={i}>
              <button type="button" className="studio-line" onClick={() => onPick(problem)}>
                <Icon className={tone} role="img" aria-hidden={false} aria-label={problem.severity} />
                <span className="grow">{problem.message}</span>
                {problem.line > 0 && <span className="faint number">Line {problem.line}</span>}
              </button>
            </li>
          );
        })}
    </ul>
  );
}
