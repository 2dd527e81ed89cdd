package explain

import (
	"slices"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
)

// Holder is an engine.
type Holder interface {
	Holdings(of *model.Rule, key trace.Key, limit int) (held []trace.Holding, more int)
	Progress() trace.Progress
}

// OpenWindows asks the rules whose whole key a Selector gives, at the cost of a look-up each. The Holder may be nil.
func OpenWindows(h Holder, key Selector, options Options) (*Windows, error) {
	if len(key) == 0 {
		return nil, QuestionError("give the key")
	}
	secrets := options.secretsOf(options.Network)
	all := &Windows{Agents: []AgentWindows{}, Masked: len(secrets) > 0}
	if h != nil && h.Progress().Started {
		all.Time = new(Time(h.Progress().Watermark))
	}
	for _, r := range options.Network.Rules {
		own := slices.DeleteFunc(slices.Clone(key), func(term Term) bool { return term.Name != "" && partNamed(r, term.Name) == nil })
		f, err := own.focus(r)
		if err != nil || len(f.key) == 0 || len(f.key) < len(partsOf(r)) {
			continue
		}
		open := AgentWindows{r.Name, r.Kind.Name, Holdings{Open: []Open{}}}
		if all.Time != nil {
			held, more := h.Holdings(r, f.key, maxOpen)
			open.Holdings = options.newVoice(r, nil, secrets).holdings(held, more, int64(*all.Time))
		}
		all.Agents = append(all.Agents, open)
	}
	return all, nil
}
