package expression

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/event"
)

// rulesOut reports whether a guard promises that its condition is false for an event.
func rulesOut(g Guard, e *event.Event) bool {
	v := e.Get(g.Slot)
	return !slices.ContainsFunc(g.Unless, func(slot int) bool { return e.Get(slot).Is(event.Null) }) &&
		(g.Bound.Excludes(e) || !slices.ContainsFunc(g.Values, func(wanted event.Value) bool { return show(wanted) == show(v) }))
}

func TestGuards(t *testing.T) {
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{Proton, "Src.s = 'a'", "s 'a'"},
		{Proton, "Src.s = 12", "s '12'"},
		{Proton, "Src.x > 1 and 3 = Src.i and Src.s = 'a'", "i 3 if x; s 'a' if x"},
		{Proton, "(Src.s = 'a' and Src.i = 1) or Src.s = 'b'", "s 'a' 'b'"},
		{Proton, "Src.i in {1, 2} and Length(Src.ns) > 0", "i 1 2"},
		{Proton, "Src.s = 'a' or Src.t = 'b'", ""},
		{Proton, "not (Src.s = 'a')", ""},
		{Proton, "Src.i = '7'", ""},
		{Proton, "Src.i = 7.5", ""},
		{Proton, "Src.s = null", ""},
		{Proton, "Gone.s = 'a'", ""},
		{Expr, "Src.s in ['a', 'b'] && len(Src.t) > 1", "s 'a' 'b'"},
		{Expr, "Src.x > 1 && Src.s == 'a'", "s 'a' if x unless x"},
		{Expr, "Src.i % Src.j > 1 && Src.s == 'a'", ""},
	} {
		p, problems := Compile(c.text, newScope(c.syntax))
		if p == nil {
			t.Fatalf("%s: %s", c.text, showProblems(c.text, problems))
		}
		var guards []string
		for _, g := range p.Guards() {
			text := src.Attributes[g.Slot].Name
			for _, v := range g.Values {
				text += " " + show(v)
			}
			if g.Bound != (Bound{}) {
				text += " if " + src.Attributes[g.Bound.slot].Name
			}
			for _, slot := range g.Unless {
				text += fmt.Sprint(" unless ", src.Attributes[slot].Name)
			}
			guards = append(guards, text)
		}
		if got := strings.Join(guards, "; "); got != c.want {
			t.Errorf("%s has the guards %q, want %q", c.text, got, c.want)
		}
	}
}
