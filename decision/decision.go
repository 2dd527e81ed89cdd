// Package decision holds the agents that estimate and act: Kalman, which smooths and forecasts any
// keyed reading; Volume, which warns when a key's events surge; and RampMetering, which sets the signals of a road's on-ramps.
package decision

import (
	"math"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
)

// Kinds returns the kinds Kalman, Volume and RampMetering, to pass to epn.Load beside agents.Builtin.
func Kinds() epn.Kinds { return epn.Kinds(agent.NewTable(kalmanKind, volumeKind, rampKind)) }

func number(name, doc string) document.Field {
	return document.Field{Name: name, Form: document.Number, Doc: doc}
}

// between reads a number, and refuses one outside the bounds.
func between(at *document.Node, least, most float64) float64 {
	x := at.Float()
	if at.Present() && !(x >= least && x <= most) {
		at.Errorf("%s must be from %v to %v", at.Key(), least, most)
	}
	return x
}

// positive reads a number, and refuses one that is not above 0 or is absurd.
func positive(at *document.Node) float64 {
	if x := at.Float(); at.Present() && x <= 0 {
		at.Errorf("%s must be above 0", at.Key())
		return x
	}
	return between(at, 1e-9, 1e15)
}

// floatOf gives NaN for what is no number.
func floatOf(v event.Value) float64 {
	switch v.Kind() {
	case event.Double:
		return v.Double()
	case event.Int:
		return float64(v.Int())
	}
	return math.NaN()
}

// known gives null for NaN.
func known(x float64) event.Value {
	if math.IsNaN(x) {
		return event.NullValue()
	}
	return event.DoubleValue(x)
}
