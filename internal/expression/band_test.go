package expression

import (
	"math"
	"testing"

	"github.com/portent-cep/portent/internal/event"
)

func TestBand(t *testing.T) {
	inf := math.Inf(1)
	names := Names{Variables: []Variable{{Name: "p.v", Kind: event.Double}, {Name: "p.w", Kind: event.Double, Index: 1}}}
	for text, want := range map[string]Band{
		"abs(p.v) >= 0.7":          {-0.7, 0.7, true},
		"(1 - 0.5) < (abs((p.v)))": {-0.5, 0.5, true},
		"p.v > 0":                  {-inf, 0, true},
		"p.v <= -0.25":             {-0.25, inf, true},
		"p.v == 1":                 {-inf, 1, false},
		"p.v > 0.5 || p.v < -0.75": {-0.75, 0.5, true},
		"p.v > 0.5 && p.v < 0.75":  {-inf, 0.5, false},
		"p.w > 0.9 && abs(p.v) > 0.5 && p.v < -0.6": {-0.6, inf, false},
		"p.v > 0.5 || p.w > 0.5":                    {},
		"p.v > -0.5":                                {},
		"p.v != 0.5":                                {},
		"abs(p.v) < 0.5":                            {},
		"abs(p.v - 1) > 0.5":                        {},
		"p.v > p.w":                                 {},
		"!(abs(p.v) > 0.5)":                         {},
	} {
		for _, syntax := range []Syntax{Proton, Expr} {
			p, problems := Compile(text, &Scope{Syntax: syntax, Names: names})
			if p == nil {
				t.Fatal(text, problems)
			}
			if got := p.Band("p.v"); got != want {
				t.Errorf("%s in syntax %d: got %v, want %v", text, syntax, got, want)
			}
			for v := -1.0; v <= 1; v += 1.0 / 16 {
				holds, _ := p.Test(&Env{Variables: []event.Value{event.DoubleValue(v), event.DoubleValue(1)}})
				if holds && want.Below < v && v < want.Above || !holds && want.Whole && (v < want.Below || v > want.Above) {
					t.Errorf("%s is %t at %v", text, holds, v)
				}
			}
		}
	}
}
