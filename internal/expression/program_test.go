package expression

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portent-cep/portent/internal/event"
)

func TestReads(t *testing.T) {
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{Proton, "'Src.s' ++ 1", ""},
		{Proton, "Src.i + Src.i > Src.x + Count", "Src/i Src/x Count/"},
		{Proton, "CDF(Count, 2) + CDF(trend.count, 2)", "Count/ Count/distribution trend.count/"},
		{Proton, "ArraySize(Reading.speed)", "Reading/speed"},
		{Proton, "ArraySize(trend.participants)", "trend.participants/"},
		{Proton, "GetAttribute(ArrayGet(trend.participants, ArraySize(trend.participants) - 1), 'la' ++ 'ne')", "trend.participants/lane"},
		{Proton, "ToArray(trend.participants, 'lane') = ToArray(trend.participants, Src.s)", "Src/s trend.participants/*"},
		{Expr, "let Count = Src.o.a; Count", "Src/o"},
		{Expr, "len(trend.participants)", "trend.participants/"},
		{Expr, "1 - CDF(Count, abs(2))", "Count/ Count/distribution"},
		{Expr, "last(filter(trend.participants[1:], .speed > 1)).lane", "trend.participants/speed trend.participants/lane"},
		{Expr, "map(trend.participants, count(Src.ia, # > 1))", "Src/ia trend.participants/"},
		{Expr, "map(trend.participants, #)", "trend.participants/*"},
		{Expr, "trend.participants[0][Src.s]", "Src/s trend.participants/*"},
	} {
		var got []string
		for _, r := range mustCompile(t, c.text, newScope(c.syntax)).Reads() {
			if got = append(got, r.Name+"/"+r.Attribute); r.Distribution {
				got[len(got)-1] += "distribution"
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s reads %v, want %s", c.text, got, c.want)
		}
	}
}

func TestWhatIsKnownAtLoad(t *testing.T) {
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{Proton, " (Src.s) ", "String 0, plain Src/s"},
		{Proton, "Count", "Double 0, plain Count/"},
		{Proton, "Reading.lane", "String 1, plain Reading/lane"},
		{Proton, "Src.grid", "Object 2, plain Src/grid"},
		{Proton, "Src.i * 2", "Integer 0"},
		{Proton, "Src.i / 2", "Double 0"},
		{Proton, "Max(Src.d, 1)", "Double 0"},
		{Proton, "null", "Object 0"},
		{Proton, "if Src.yes then Src.d else null endif", "Date 0"},
		{Proton, "if Src.yes then 1 else 2.5 endif", "Object 0"},
		{Proton, "ArrayGet(Reading.speed, 0)", "Double 0"},
		{Proton, "ArrayConvert(Split(Src.s, ','))", "String 1"},
		{Proton, "YearsSince(0) > 1", "Boolean 0, clock"},
		{Expr, "Src?.s", "String 0, plain Src/s"},
		{Expr, "Src.x > 1 && Src.i < 2", "Boolean 0"},
		{Expr, "now()", "Object 0, clock"},
	} {
		p := mustCompile(t, c.text, newScope(c.syntax))
		kind, dimension := p.Type()
		got := fmt.Sprint(kind, " ", dimension)
		if r, ok := p.Plain(); ok {
			got += ", plain " + r.Name + "/" + r.Attribute
		}
		if p.ReadsClock() {
			got += ", clock"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestCanonical(t *testing.T) {
	// The texts in a row mean the same, and no two rows do.
	rows := map[Syntax][][]string{
		Proton: {
			{"Src.i = 1 AND Src.yes", "((Src.i)==01)&&\n\tSrc.yes"},
			{"Src.i mod 2", "MOD (Src.i, 2)"},
			{"IsDigit(Src.s)", "isdigits(Src.s)"},
			{"not Src.yes or Src.no", "!(Src.yes | Src.no)"},
			{"(not Src.yes) or Src.no"},
			{"Src.x + Src.y - 1", "Src.x + (Src.y - 1)"},
			{"(Src.x + Src.y) - 1"},
			{"1"}, {"1.0", "1e0"}, {"'1'", `"1"`}, {"{1}", "{1.0}"}, {"'a'"}, {"'A'"}, {"{'a', 'b'}"}, {"{'a b'}"},
			{"01/01/1970-00:00:00"}, {"0"}, {"Count"}, {"'Count'"}, {"Src.x != 1"},
		},
		Expr: {
			{"Src.i == 1 and not Src.yes", "(Src['i']==1) && !Src.yes"},
			{"Src.yes ? 1 : 2", "if Src.yes { 1 } else { 2 }"},
			{"Src.s | upper()", "upper(Src.s)"},
			{"Src.ia[1:]"}, {"Src.ia[:1]"}, {"Src.ia[1]"}, {"Src.o.a"}, {"Src.o?.a"}, {"[]"}, {"{}"}, {"Src.x != 1"},
		},
	}
	rowOf := map[string]string{}
	for syntax, rows := range rows {
		for _, row := range rows {
			want := mustCompile(t, row[0], newScope(syntax)).Canonical()
			if other, taken := rowOf[want]; taken {
				t.Errorf("%s and %s are both %s", row[0], other, want)
			}
			rowOf[want] = row[0]
			for _, text := range row[1:] {
				if got := mustCompile(t, text, newScope(syntax)).Canonical(); got != want {
					t.Errorf("%s is %s, but %s is %s", text, got, row[0], want)
				}
			}
		}
	}
	// Stored state is matched to its rule by this text.
	const stored = `(and (> (Abs() $"Src.x") 1.5) (In() $"Src.s" {"a" 2.0}))`
	if got := mustCompile(t, "abs(Src.x) > 1.5 & Src.s in {'a', 2}", newScope(Proton)).Canonical(); got != stored {
		t.Errorf("got %s, want %s", got, stored)
	}
}

func checkOutcomes(t *testing.T, scope *Scope, env *Env, wants map[string]string) {
	t.Helper()
	for text, want := range wants {
		if got := outcome(mustCompile(t, text, scope), env); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAKeyIsNotMadeUp(t *testing.T) {
	for _, syntax := range []Syntax{Proton, Expr} {
		scope := newScope(syntax)
		scope.Strict = true
		const missing = "fails: Src.unset is missing and has no defaultValue"
		checkOutcomes(t, scope, newEnv(), map[string]string{
			"Src.unset": missing, "Src.unset == ''": missing, "Trim(Src.unset)": missing,
			"Src.preset": "5", "Src.ns": "null", "Src.Name": "'Src'",
		})
	}
}

func TestAnEventOfAnotherType(t *testing.T) {
	other := event.NewType("Other", []event.Attribute{{Name: "pad", Kind: event.Int}, {Name: "i", Kind: event.Double}})
	env := &Env{Events: []*event.Event{newEvent(other, map[string]event.Value{"pad": event.IntValue(9), "i": event.DoubleValue(1.5)})}}
	for _, syntax := range []Syntax{Proton, Expr} {
		scope := &Scope{Syntax: syntax, Names: Names{Events: []EventName{{Name: "Src", Type: src, Mixed: true}}}}
		checkOutcomes(t, scope, env, map[string]string{"Src.i + 1": "2.5", "Src.i == 9": "false", "Src.j": "null", "Src.Name": "'Other'"})
	}
}

func TestAnAliasHidesItsType(t *testing.T) {
	scope := &Scope{Names: Names{Events: []EventName{{Name: "T1", Type: src}, {Name: "T2", Type: src, Index: 1}}}}
	const text, want = "Src.i", `error «Src.i» unknown name "Src.i"; here Src goes by the alias T1 or T2`
	if _, problems := Compile(text, scope); showProblems(text, problems) != want {
		t.Errorf("got %s", showProblems(text, problems))
	}
}

func TestDatesAreInTheNetworksZone(t *testing.T) {
	host := time.Local
	time.Local = zone(t, "Asia/Tokyo")
	defer func() { time.Local = host }()

	scope := newScope(Proton)
	scope.Zone = zone(t, "Europe/Berlin")
	checkOutcomes(t, scope, newEnv(), map[string]string{
		"GetHours(CurrentDate())": "13",
		"GetDate(Src.d)":          "28/02/2026-23:00:00",
		"(CreateDate(29/03/2026-12:00:00, 24, 0, 0) - GetDate(29/03/2026-12:00:00)) / 3600000": "23.0",
		"(CreateDate(25/10/2026-12:00:00, 24, 0, 0) - GetDate(25/10/2026-12:00:00)) / 3600000": "25.0",
		"29/03/2026-02:30:00": "29/03/2026-01:30:00",
		"25/10/2026-02:30:00": "25/10/2026-00:30:00",
		"WorkingDays(27/03/2026-09:00:00, 30/03/2026-09:00:00)": "2.0",
	})
	// That day had no midnight there.
	scope.Zone = zone(t, "America/Sao_Paulo")
	checkOutcomes(t, scope, newEnv(), map[string]string{"GetDay(GetDate(04/11/2018-12:00:00))": "4"})

	scope.Syntax, scope.Zone = Expr, zone(t, "Europe/Berlin")
	checkOutcomes(t, scope, newEnv(), map[string]string{"now().Hour()": "13", "Src.e.Hour()": "13", "date('2026-03-01')": "28/02/2026-23:00:00"})
}

func TestAProgramRunsOnManyGoroutines(t *testing.T) {
	programs := []*Program{
		mustCompile(t, "ArraySize(Split(Pad('', 'é,', Src.i * 2), ',')) + Length(ToUpperCase('é')) - 1", newScope(Proton)),
		mustCompile(t, "len(map(1..Src.i, # + Src.j))", newScope(Expr)),
	}
	slot, _ := src.Slot("i")
	var running sync.WaitGroup
	for n := range int64(4) {
		running.Go(func() {
			env := newEnv()
			env.Events[0].Set(slot, event.IntValue(n+1))
			for i := range 200 {
				if got := outcome(programs[i%2], env); got != fmt.Sprint(n+1) {
					t.Errorf("got %s, want %d", got, n+1)
				}
			}
		})
	}
	running.Wait()
}
