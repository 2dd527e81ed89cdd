import { Crown } from "lucide-react";
import { Card, Empty, Swatch } from "../design";
import type { Arrangement } from "./arrange";
import type { Hub } from "./graphs";

export function Hubs({ hubs, arranged, onVertex }: { hubs: Hub[]; arranged: Arrangement; onVertex: (name: string) => void }) {
  return (
    <Card title="Hubs" note="By PageRank" flush>
      {hubs.length === 0 ? (
        <Empty icon={Crown} title="No hubs at this time" />
      ) : (
        <table className="table market-hubs">
          <thead>
            <tr>
              <th>Series</th>
              <th colSpan={2}>Rank</th>
              <th className="right">Edges</th>
            </tr>
          </thead>
          <tbody>
            {hubs.slice(0, 10).map(({ name, rank, edges }) => (
              <tr key={name}>
                <td>
                  <button type="button" className="row" title="Show its strongest pair" onClick={() => onVertex(name)}>
                    <Swatch color={arranged.color(name)} />
                    <span className="clip">{name}</span>
                  </button>
                </td>
                <td className="number">{(100 * rank).toFixed(2)}%</td>
                <td>
                  <div className="market-bar" style={{ width: `${(100 * rank) / hubs[0]!.rank}%`, background: arranged.color(name) }} />
                </td>
                <td className="right">{edges}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}
