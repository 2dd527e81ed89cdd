package bridge

import (
	"fmt"
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/adapter"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/live"
)

// isTrusted reports whether the server's operator gave an adapter. The role counts, since a file
// that may be read may not therefore be overwritten.
func isTrusted(rules *live.Rules, role string, a *adapter.Adapter) bool {
	if rules.Given == nil {
		return false
	}
	given := (*model.Sealed)(rules.Given).Open()
	if role == producerRole {
		return slices.ContainsFunc(given.Producers, a.Is)
	}
	return slices.ContainsFunc(given.Consumers, a.Is)
}

func (w *worker) trusted() bool { return isTrusted(w.rules, w.role, w.Adapter) }

// Warnings names the adapters that a save through the API would leave inactive, unless they are so
// already. For a new network, current is nil.
func (b *Bridge) Warnings(current *live.Rules, source []byte, kinds []epn.Kinds) (warnings []epn.Problem) {
	if !b.config.Enabled {
		return nil
	}
	next, known := &live.Rules{}, map[string]bool{}
	if next.Network, _ = epn.Load(source, kinds...); next.Network == nil {
		return nil
	}
	if current != nil {
		next.Given = current.Given
		b.eachInactive(current, func(role string, _ int, a *adapter.Adapter) { known[role+" "+a.Name] = true })
	}
	b.eachInactive(next, func(role string, index int, a *adapter.Adapter) {
		if !known[role+" "+a.Name] {
			warnings = append(warnings, epn.Problem{
				Warning: true, Path: fmt.Sprintf("$.epn.%ss[%d]", role, index),
				Message: fmt.Sprintf("the %s %q is inactive in this version: %v", role, a.Name, a.Inactive),
			})
		}
	})
	return warnings
}

func (b *Bridge) eachInactive(rules *live.Rules, visit func(role string, index int, a *adapter.Adapter)) {
	producers, consumers := b.adapters(rules)
	for i, p := range producers {
		if p.Inactive != nil {
			visit(producerRole, i, &p.Adapter)
		}
	}
	for i, c := range consumers {
		if c.Inactive != nil {
			visit(consumerRole, i, &c.Adapter)
		}
	}
}
