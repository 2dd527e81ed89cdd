package agents

import (
	"slices"

	"github.com/portent-cep/portent/agents/internal/summary"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/document"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/expression"
	"github.com/portent-cep/portent/internal/model"
)

// aggregationField brings in the settings of the aggregation that is chosen.
var aggregationField = document.Field{
	Name: "aggregationType", Form: document.Choice, Choices: summary.Names, Required: true, Doc: "What is made of the values.",
	Cases: map[string][]document.Field{
		"Percentile": {{Name: "percentile", Form: document.Number, Required: true, Doc: "From 0 to 100; 50 is the median."}},
		"ExponentialMean": {
			{Name: "alpha", Form: document.Number, Doc: "Above 0 and at most 1. Each value multiplies the weights of those before it by 1 − `alpha`."},
			{Name: "halfLife", Form: document.Duration, Min: 1, Max: model.MaxDuration, Doc: "The age at which a value has half the weight, in place of an `alpha`."},
		},
	},
}

// readFormula reads an object that has the aggregationField. The programs give its values; some may be nil.
func readFormula(node *document.Node, programs ...*expression.Program) summary.Formula {
	f := summary.Formula{How: aggregationOf(node), Kind: event.Double}
	switch f.How {
	case summary.First, summary.Last:
		f.Kind = commonKind(programs)
	case summary.Percentile:
		f.Percent = readPercent(node.Get("percentile"))
	case summary.ExponentialMean:
		f.Alpha, f.HalfLife = readFading(node)
	}
	return f
}

func aggregationOf(variable *document.Node) summary.Aggregation {
	return summary.Aggregation(max(0, slices.Index(summary.Names, variable.Get("aggregationType").Text())))
}

// warnOfTerm catches SQL's habits: counting a condition, and count(x). Proton's rules, which have a context, may mean the latter as a weight.
func warnOfTerm(rule *agent.Draft, variable, term *document.Node, value *expression.Program) {
	f := summary.Formula{How: aggregationOf(variable)}
	if value == nil || variable.Faulty() || !f.Numeric() {
		return
	}
	kind, _ := value.Type()
	switch read, plain := value.Plain(); {
	case kind == event.Bool:
		term.Warnf("this always fails: it gives true or false, not a number; Integer(…) around it gives 1 or 0")
	case f.How == summary.Count && plain && read.Attribute != "Certainty" && !rule.Node.Get("context").Present():
		term.Warnf(`a Count adds up its expression, as a Sum does; write "1" to count events, or use Sum or DistinctCount`)
	}
}

func readPercent(node *document.Node) float64 {
	switch percent := node.Float(); {
	case percent < 0 || percent > 100:
		node.Errorf(`"percentile" must be from 0 to 100, not %s`, node.Text())
	case percent >= 0.5 && percent < 1:
		node.Warnf(`"percentile" runs from 0 to 100, so this is nearly the least value; did you mean %.10g?`, 100*percent)
	}
	return node.Float()
}

func readFading(node *document.Node) (alpha float64, halfLife int64) {
	byCount, byTime := node.Get("alpha"), node.Get("halfLife")
	switch alpha = byCount.Float(); {
	case byCount.Faulty() || byTime.Faulty():
	case byCount.Present() && byTime.Present():
		byTime.KeyErrorf(`an ExponentialMean has an "alpha" or a "halfLife", not both`)
	case byTime.Present():
	case !byCount.Present():
		node.Get("aggregationType").Errorf(`an ExponentialMean needs an "alpha", such as 0.1, or a "halfLife", such as "10m"`)
	case alpha <= 0 || alpha > 1:
		byCount.Errorf(`"alpha" must be above 0 and at most 1, not %s`, byCount.Text())
	}
	return alpha, byTime.Int()
}

// commonKind is Object unless all programs give single values of one kind.
func commonKind(programs []*expression.Program) event.Kind {
	common := event.Absent
	for _, program := range programs {
		if program == nil {
			continue
		}
		kind, dimension := program.Type()
		if dimension > 0 || common != event.Absent && common != kind {
			return event.Object
		}
		common = kind
	}
	if common == event.Absent {
		return event.Object
	}
	return common
}

// calculator computes a formula over one list of values after another.
type calculator struct {
	formula summary.Formula
	running summary.Running
	cell    []byte
	sample  summary.Sample
}

func newCalculator(f summary.Formula, host agent.Host) *calculator {
	running := summary.NewRunning(f, host.Memory, summary.MaxBytes)
	return &calculator{formula: f, running: running, cell: make([]byte, running.Size())}
}

// reset starts a new list.
func (c *calculator) reset() {
	c.running.Free(c.cell)
	clear(c.cell)
}

// add takes the values in order of time. Null adds nothing, and neither does a value that is an error.
func (c *calculator) add(v event.Value, time int64) error {
	var err error
	if c.formula.Numeric() {
		var number tally
		number, err = numberOf(v)
		c.sample = number.sample()
	} else {
		c.formula.Encode(&c.sample, v)
	}
	if c.sample.Given {
		c.running.Add(c.cell, &c.sample, time)
	}
	return err
}

// result is good until the next reset or add.
func (c *calculator) result() event.Value { return c.running.Result(c.cell) }
