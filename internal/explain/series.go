package explain

import (
	"slices"

	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
)

// areSeries reports whether each term names one of the series that a rule pairs.
func areSeries(terms []Term, r *model.Rule) bool {
	pairing, ok := r.Logic.(agent.Pairing)
	return ok && len(terms) > 0 && !slices.ContainsFunc(terms, func(t Term) bool { return t.Name != "" && !pairing.NamesSeries(t.Name) })
}

func (n *narrator) Asked() (series []string) {
	if n.listening && n.focus.series {
		for _, term := range n.focus.where {
			series = append(series, term.Value)
		}
	}
	return series
}

func (n *narrator) Concerns(match bool) { n.listening = match }
