// Package correlation is the Correlation kind of agent: one measure for all pairs of many series, over a sliding window.
//
// The agent holds each series' ticks and nothing else. At every window's end it asks a family of
// interchangeable implementations for the pairs, so a snapshot, a switch or a lost device needs only those ticks.
package correlation

import (
	"cmp"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/pairwise"
)

// Limits on one key's window.
const (
	maxSeries = 100_000
	// maxRows bounds the events of one window, which are all in memory at once.
	maxRows = 2_000_000
)

// Kinds returns the Correlation kind. A nil family has this machine's processors, as in
// agents.Builtin. Other families are for Portent's own commands, and are not promised to other programs.
func Kinds(family *pairwise.Family) epn.Kinds {
	family = cmp.Or(family, &pairwise.Family{})
	return epn.Kinds(agent.NewTable(&agent.Kind{
		Name: "Correlation",
		Doc: "Measures how every pair of series moves together in a sliding window. Each pair that is kept is a match, " +
			"and derived events read it as `pair.a`, `pair.b` and `pair.value`; see [Correlation](correlation.md).",
		SelfTimed: true,
		OperandFields: []document.Field{
			{Name: "series", Form: document.Expression, Required: true, Doc: "The name of the series that an event belongs to, such as its symbol."},
			{Name: "expression", Form: document.Expression, Required: true, Doc: "The event's number, such as its price."},
		},
		Fields: []document.Field{
			{Name: "parameters", Form: document.Object, Required: true, Doc: "What is measured, and when.", Fields: parameterFields, Misplaced: misplacedInParameters},
			{Name: "assertion", Form: document.Expression, Vital: true, Doc: "A condition that a pair must meet, such as `Abs(pair.value) >= 0.7`."},
			{
				Name: "implementation", Form: document.Choice, Choices: pairwise.Implementations, Default: pairwise.Auto, Tuning: true,
				Doc: "What does the work. It changes no result, and if it is not at hand the processor stands in.",
			},
		},
		Build: func(rule *agent.Draft) agent.Logic { return newLogic(rule, family) },
	}))
}

var parameterFields = []document.Field{
	{Name: "measure", Form: document.Choice, Choices: pairwise.MeasureNames, Required: true, Doc: "What is computed for each pair."},
	{Name: "window", Form: document.Duration, Min: 1, Max: model.MaxDuration, Required: true, Eases: -1, Doc: "How far back from its end a window reaches."},
	{Name: "slide", Form: document.Duration, Min: 1, Max: model.MaxDuration, Required: true, Eases: 1, Doc: "A window ends at every multiple of this since 1970."},
	{
		Name: "returns", Form: document.Choice, Choices: pairwise.ReturnsNames, Default: "log",
		Doc: "What is compared: the logarithms of the ratios of successive numbers, their differences, or the numbers themselves.",
	},
	{
		Name: "grid", Form: document.Duration, Min: 1, Max: model.MaxDuration, Vital: true,
		Doc: "The length of a bar, for every measure but `hayashi-yoshida`. It divides both `window` and `slide`.",
	},
	{
		Name: "bins", Form: document.Integer, Min: 2, Max: pairwise.MaxBins, Vital: true,
		Doc: "How many levels a series is cut into for `mutual-information` and `transfer-entropy`. From 4 to 16 suit most data.",
	},
	{Name: "minSamples", Form: document.Integer, Max: pairwise.MaxSamples, Default: "0", Vital: true, Eases: 1, Doc: "Leaves a series out of a window in which it has fewer events."},
	{Name: "top", Form: document.Integer, Min: 1, Max: maxRows, Vital: true, Eases: -1, Doc: "Keeps only so many of a window's pairs that meet the assertion: those of the greatest magnitude."},
	{Name: "watch", Many: true, Max: maxSeries, Vital: true, Doc: "Keeps only the pairs that have one of these series. An empty list keeps all."},
	{Name: "watchBoth", Form: document.Boolean, Default: "false", Vital: true, Doc: "Keeps a pair only if both its series are in `watch`."},
}

var misplacedInParameters = map[string]string{
	"threshold": `give the rule an "assertion", such as "Abs(pair.value) >= 0.7"`,
	"topK":      `write it as "top"`,
	"watchList": `write it as "watch"`,
	"symbols":   `write it as "watch"`,
}
