package expression

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnOutlineNamesTheClausesThatDecided(t *testing.T) {
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{Proton, "Src.amount > 500", "false «Src.amount > 500» Src.amount=250.0"},
		{Proton, "Src.i = 7 and Src.amount > 500 and Src.j = 2", "false «Src.amount > 500» Src.amount=250.0"},
		{Proton, "Src.i = 8 OR (Src.yes and Src.no)", "false «Src.i = 8» Src.i=7 «Src.no» Src.no=false"},
		{Proton, "Src.i = 8 or Src.j = 2 or Src.yes", "true «Src.j = 2» Src.j=2"},
		{Proton, "1 < Src.j < Src.x < 2", "false «Src.x < 2» Src.x=2.5"},
		{Proton, "(Src.i + Src.j) * 2 > Count * 10", "false «(Src.i + Src.j) * 2 > Count * 10» (Src.i + Src.j) * 2=18 Src.i=7 Src.j=2 Count * 10=30.0 Count=3.0"},
		{Proton, "not (Length(Src.t) > 2 or Src.no)", "false «not (Length(Src.t) > 2 or Src.no)» Length(Src.t)=5 Src.t='hello' Src.no=false"},
		{Proton, "Src.preset > 2 + 3", "false «Src.preset > 2 + 3» Src.preset=5(default)"},
		{Proton, "Src.yes and\n Gone.i >\n Src.i", "fails «Gone.i > Src.i» Src.i=7"},
		{Proton, "Gone.i > 1 and Src.no", "false «Src.no» Src.no=false"},
		{Expr, `Src.i == 7 && Src.s startsWith "x"`, `false «Src.s startsWith "x"» Src.s='Hello World'`},
		{Expr, `Src.nx != nil && Src.nx + 1 > 3`, `false «Src.nx != nil» Src.nx=null`},
		{Expr, `len(Src.ia) > 9 || all(Reading.speed, # > Src.amount)`,
			"false «len(Src.ia) > 9» len(Src.ia)=4 Src.ia=[3, 1, 4, 1] «all(Reading.speed, # > Src.amount)» Reading.speed=[80.0, 55.0, 30.0] Src.amount=250.0"},
		{Expr, `let half = Src.amount / 2; half > 500`, "false «let half = Src.amount / 2; half > 500» Src.amount / 2=125.0 Src.amount=250.0"},
		{Expr, `Src.größe in [1, 2]`, "false «Src.größe in [1, 2]» Src.größe=42"},
	} {
		holds, clauses, err := mustCompile(t, c.text, newScope(c.syntax)).Outline().Why(newEnv())
		got := []string{fmt.Sprint(holds)}
		if err != nil {
			got[0] = "fails"
		}
		for _, clause := range clauses {
			got = append(got, "«"+clause.Program.Text()+"»")
			for _, r := range clause.Readings {
				if got = append(got, r.Of.Text()+"="+show(r.Value)); r.Defaulted {
					got[len(got)-1] += "(default)"
				}
			}
		}
		if text := strings.Join(got, " "); text != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.text, text, c.want)
		}
	}
}
