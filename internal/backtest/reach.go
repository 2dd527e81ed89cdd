package backtest

import (
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// LongestReach stands in for a Reach that has no bound.
const LongestReach = 7 * day

// Reach returns how far back the inputs can lie that decide an alert of these networks,
// through chains of rules. It is agent.Never if there is no bound.
func Reach(networks ...*model.Network) (longest int64) {
	for _, network := range networks {
		reaches := map[*event.Type]int64{}
		for _, component := range model.Components(network.Rules) {
			for _, r := range component.Rules {
				var upstream int64
				for _, t := range r.Inputs() {
					upstream = max(upstream, reaches[t])
				}
				if r.Reach() == agent.Never || component.Loop || upstream > model.MaxDuration {
					return agent.Never
				}
				for _, d := range r.Derivations {
					reaches[d.Type] = max(reaches[d.Type], upstream+r.Reach())
				}
				longest = max(longest, upstream+r.Reach()+network.Time.Lateness)
			}
		}
	}
	return longest
}
