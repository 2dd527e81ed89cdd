package expression

import (
	"testing"

	"github.com/expr-lang/expr"
)

const filter = "Src.j == 2 && Src.amount > 100"

// frequent has the shapes that run for every event, with the allocations that each may make.
var frequent = []struct {
	name, text  string
	allocations float64
	protonOnly  bool
}{
	{name: "attribute", text: "Src.s"},
	{name: "filter", text: filter},
	{name: "text equals literal", text: "Src.t == 'hello'"},
	{name: "text equals text", text: "Src.s != Src.t"},
	{name: "arithmetic", text: "Src.x * 1.5 + Src.i"},
	{name: "compare with product", text: "Src.amount > 1.5 * Src.x"},
	{name: "default", text: "Src.preset == 5"},
	{name: "null", text: "Src.nx > 5"},
	{name: "ignore case", text: "EqualsIgnoreCase(Src.t, 'HELLO')"},
	{name: "sigmoid", text: "Sigmoid(-2.367, 0.693, trend.count)"},
	{name: "date", text: "CreateDate(GetDate(Src.d), GetHours(Src.d), GetMinutes(Src.d), GetSeconds(Src.d))"},
	{name: "in list", text: "Src.t in {'a', 'b', 'hello'}", protonOnly: true},
	{name: "last of group", text: "ArrayGet(Reading.speed, ArraySize(Reading.speed) - 1)", protonOnly: true},
	{name: "participant", text: "GetAttribute(ArrayGet(trend.participants, 0), 'speed') > 50", protonOnly: true},
	{name: "whole group", text: "ArrayConvert(Reading.speed)", allocations: 1, protonOnly: true},
	{name: "pair", text: "ArrayConvert(Split(Concat(Concat(Src.d, ','), Src.e), ','))", allocations: 2, protonOnly: true},
}

func TestFrequentShapesDoNotAllocate(t *testing.T) {
	for _, c := range frequent {
		for _, syntax := range []Syntax{Proton, Expr} {
			if c.protonOnly && syntax == Expr {
				continue
			}
			p, env := mustCompile(t, c.text, newScope(syntax)), newEnv()
			if got := testing.AllocsPerRun(20, func() { _, _ = p.Eval(env) }); got > c.allocations {
				t.Errorf("%s in syntax %d allocates %v times", c.text, syntax, got)
			}
		}
	}
}

func BenchmarkEval(b *testing.B) {
	for _, c := range frequent {
		b.Run(c.name, func(b *testing.B) {
			p, env := mustCompile(b, c.text, newScope(Proton)), newEnv()
			b.ReportAllocs()
			for b.Loop() {
				_, _ = p.Eval(env)
			}
		})
	}
}

// BenchmarkFilter sets the closures against the usual way to embed expr-lang.
func BenchmarkFilter(b *testing.B) {
	for name, syntax := range map[string]Syntax{"proton": Proton, "expr": Expr} {
		b.Run(name, func(b *testing.B) {
			p, env := mustCompile(b, filter, newScope(syntax)), newEnv()
			b.ReportAllocs()
			for b.Loop() {
				if holds, _ := p.Test(env); !holds {
					b.Fatal("the filter does not hold")
				}
			}
		})
	}
	b.Run("VM over a map", func(b *testing.B) {
		env := map[string]any{"Src": map[string]any{"j": 2, "amount": 250.0}}
		p, err := expr.Compile(filter, expr.Env(env))
		if err != nil {
			b.Fatal(err)
		}
		b.ReportAllocs()
		for b.Loop() {
			if holds, _ := expr.Run(p, env); holds != true {
				b.Fatal("the filter does not hold")
			}
		}
	})
}
