package expression

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/internal/event"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line may override.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "800", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type reporter interface {
	Fatalf(format string, args ...any)
}

// checkAgreement holds a program to its general form, and to all that it says of itself.
func checkAgreement(t reporter, text string, scope *Scope, p *Program, env *Env) {
	general, problems := compileGeneral(text, scope)
	if general == nil {
		t.Fatalf("%s: the general form is refused: %s", text, showProblems(text, problems))
		return
	}
	v, err := p.Eval(env)
	same := func(what string, other event.Value, otherErr error) {
		if (err == nil) != (otherErr == nil) || err == nil && (show(v) != show(other) || v.Kind() != other.Kind()) {
			t.Fatalf("%s gives %s (%v), but %s gives %s (%v)", text, show(v), err, what, show(other), otherErr)
		}
	}
	other, otherErr := general.Eval(env)
	if isOutOfMemory(err) || isOutOfMemory(otherErr) {
		return // the short cuts build less
	}
	same("the general form", other, otherErr)
	other, otherErr = p.Eval(narrowed(env, p))
	same("an Env with only what it reads", other, otherErr)

	if holds, testErr := p.Test(env); (testErr == nil) != (err == nil && v.Is(event.Bool)) || holds != (testErr == nil && v.Bool()) {
		t.Fatalf("%s gives %s (%v), but tests %t (%v)", text, show(v), err, holds, testErr)
	}
	for _, g := range p.Guards() {
		if rulesOut(g, env.Events[0]) && (err != nil || !v.Is(event.Bool) || v.Bool()) {
			t.Fatalf("%s gives %s (%v), though the event does not meet its guard on slot %d", text, show(v), err, g.Slot)
		}
	}
	if kind, dimension := p.Type(); err == nil && !hasType(v, kind, dimension) {
		t.Fatalf("%s gives %s, but has the type %s of dimension %d", text, show(v), kind, dimension)
	}
	if err != nil && len(err.Error()) > 300 || len(env.stack) != 0 {
		t.Fatalf("%s fails with %v, and leaves %d arguments", text, err, len(env.stack))
	}
}

func isOutOfMemory(err error) bool {
	return err != nil && strings.HasSuffix(err.Error(), errMemory.Error())
}

func hasType(v event.Value, kind event.Kind, dimension int) bool {
	switch {
	case v.IsAbsent():
		return false
	case v.Is(event.Null) || kind == event.Object && dimension == 0:
		return true
	case dimension == 0:
		return v.Kind() == kind
	}
	return v.Kind() == event.Array && (kind == event.Object ||
		!slices.ContainsFunc(v.Elements(), func(e event.Value) bool { return !hasType(e, kind, dimension-1) }))
}

// narrowed returns env without whatever p does not say that it reads.
func narrowed(env *Env, p *Program) *Env {
	reads := func(attribute string, names ...string) bool {
		return slices.ContainsFunc(p.Reads(), func(r Read) bool {
			return slices.Contains(names, r.Name) && (r.Attribute == attribute || r.Attribute == AnyAttribute)
		})
	}
	strip := func(e *event.Event, names ...string) *event.Event {
		kept := event.Make(e.Type(), nil)
		for slot, a := range e.Type().Attributes {
			if reads(a.Name, names...) {
				kept.Set(slot, e.Given(slot))
			}
		}
		return &kept
	}
	narrow := &Env{Events: []*event.Event{strip(env.Events[0], "Src"), nil}, Groups: [][]*event.Event{nil}}
	for _, e := range env.Groups[0] {
		narrow.Groups[0] = append(narrow.Groups[0], strip(e, "Reading", "trend.participants"))
	}
	for i, name := range []string{"Count", "trend.count"} {
		if narrow.Variables = append(narrow.Variables, event.Value{}); reads("", name) {
			narrow.Variables[i] = env.Variables[i]
		}
	}
	if p.ReadsClock() {
		narrow.Now = env.Now
	}
	if slices.Contains(p.Reads(), Read{Name: "Count", Distribution: true}) {
		narrow.AtMost = env.AtMost
	}
	return narrow
}

// grammar gives the forms of each sort of expression. A capital between angle brackets stands
// for a sort: boolean, integer, number, string, date, list, any. Forms without one come first.
type grammar map[string][]string

var sharedForms = grammar{
	"B": {"true", "false", "Src.yes", "Src.no", "Src.nb", "Gone.yes", "(<N> <C> <N>)", "(<I> <C> <I>)", "(<S> <C> <S>)", "(<D> <C> <D>)",
		"(<N> <C> <N> <C> <N>)", "(<B> == <B>)", "(<B> != <B>)", "(<B> && <B>)", "(<B> || <B>)", "(!<B>)", "IsNull(<A>)", "IsWeekend(<D>)"},
	"I": {"0", "2", "(-1)", "9007199254740993", "9223372036854775807", "Src.i", "Src.j", "Src.id", "Src.preset", "trend.count",
		"(<I> + <I>)", "(<I> - <I>)", "(<I> * <I>)", "(-<I>)", "Length(<S>)", "Round(<N>)", "ArraySize(<L>)"},
	"N": {"2.0", "0.0", "2.5", "9007199254740992.0", "Src.x", "Src.y", "Src.nx", "Count", "<I>", "(<N> + <N>)", "(<N> - <N>)",
		"(<N> * <N>)", "(<N> / <N>)", "(-<N>)", "CDF(<N>, <N>)", "Max(<N>, <N>)"},
	"S": {"''", "'2'", "'2.5'", "'a,b'", "'😀'", "'ｚ'", "Src.s", "Src.t", "Src.ns", "Src.unset", "Concat(<A>, <A>)"},
	"D": {"Src.d", "Src.e", "CurrentDate()", "GetDate(<D>)"},
	"L": {"Src.ia", "Src.grid", "Reading.speed", "Reading.lane", "Split(<S>, ',')", "ArrayAppend(<L>, <L>)", "ArrayDistinct(<L>)", "ArrayCommonest(<L>, <I>)"},
	"A": {"Src.i", "<B>", "<B>", "<B>", "<I>", "<N>", "<S>", "<D>", "<L>", "ArrayGet(<L>, <N>)"},
	"C": {"==", "!=", "<", "<=", ">", ">="},
}

var ownForms = map[Syntax]grammar{
	Proton: {
		"B": {"(<A> <C> <A>)", "(Src.s <C> <A>)", "(<B> xor <B>)", "(<A> and <B>)", "(<A> in {0, 2, 2.5, 7, 'a,b', '2', true, null})", "(<A> in <L>)"},
		"N": {"(<A> + <A>)", "(<A> * <A>)", "ArraySum(<L>)"},
		"S": {"(<A> ++ <A> ++ <A>)"},
		"A": {"null", "if <B> then <A> else <A> endif", "GetAttribute(ArrayGet(trend.participants, <I>), 'speed')",
			"ToArray(trend.participants, if <B> then 'lane' else 'speed' endif)"},
	},
	Expr: {
		"B": {"(<A> == nil)", "(<N> in [0, 2.5, nil, 9007199254740993])", "(<S> not in ['', '2'])", "(<S> contains <S>)",
			"(<S> startsWith <S>)", "(<S> endsWith <S>)", "(<B> ? <B> : <B>)", "(<B> ?: <B>)", "any(trend.participants, .speed > <N>)"},
		"I": {"(<I> % <I>)", "len(<L>)", "(<I> ?? <I>)", "(Src.nd?.Hour() ?? <I>)"},
		"N": {"(<B> ? <N> : <N>)", "(<N> ** 2)", "abs(<N>)", "trend.participants[<I>].speed"},
		"S": {"(<S> + <S>)", "last(trend.participants).lane"},
		"D": {"now()", "(<D> + duration('1h'))"},
		"A": {"nil", "(<B> ? <A> : <A>)", "(let v = <A>; [v, v])", "toJSON(trend.participants[1:])"},
	},
}

func drawExpression(t *rapid.T, syntax Syntax, sort string, depth int) string {
	forms := slices.Concat(sharedForms[sort], ownForms[syntax][sort])
	simple := slices.IndexFunc(forms, func(form string) bool { return strings.Contains(form, ">") && len(form) > 2 })
	switch {
	case simple < 0:
	case depth == 0:
		forms = forms[:simple]
	case depth > 2:
		forms = forms[simple:]
	}
	// Scrambled, because rapid prefers small numbers and so the first forms.
	form := forms[rapid.Uint64().Draw(t, sort)*0x9E3779B97F4A7C15>>33%uint64(len(forms))]
	var text strings.Builder
	for i := 0; i < len(form); i++ {
		if form[i] == '<' && i+2 < len(form) && form[i+2] == '>' {
			text.WriteString(drawExpression(t, syntax, form[i+1:i+2], max(depth-1, 0)))
			i += 2
		} else {
			text.WriteByte(form[i])
		}
	}
	return text.String()
}

func drawEnv(t *rapid.T) *Env {
	choices := map[event.Kind][]event.Value{
		event.Bool: {event.BoolValue(true), event.BoolValue(false)},
		event.Int:  integers(0, 2, -1, 1, 1<<53, 1<<53+1, math.MaxInt64, math.MinInt64).Elements(),
		event.Date: {event.DateValue(noon), event.DateValue(0), event.DateValue(2)},
	}
	for _, x := range []float64{2, 2.5, 0, math.Copysign(0, -1), 1 << 53, 1 << 63, math.NaN(), math.Inf(1)} {
		choices[event.Double] = append(choices[event.Double], event.DoubleValue(x))
	}
	for _, s := range []string{"2", "", "2.0", "a,b", "true", "null", "😀", "ｚ"} {
		choices[event.String] = append(choices[event.String], event.StringValue(s))
	}
	env := newEnv()
	for slot, a := range src.Attributes {
		if a.Declared && a.Dimension == 0 && a.Kind != event.Object {
			values := append(slices.Clone(choices[a.Kind]), event.NullValue(), event.Value{})
			env.Events[0].Set(slot, values[rapid.IntRange(0, len(values)-1).Draw(t, a.Name)])
		}
	}
	return env
}

func TestClosuresAgreeWithTheGeneralForm(t *testing.T) {
	for name, syntax := range map[string]Syntax{"proton": Proton, "expr's VM": Expr} {
		t.Run(name, func(t *testing.T) {
			var tried, evaluated int
			rapid.Check(t, func(t *rapid.T) {
				text, scope := drawExpression(t, syntax, "A", rapid.IntRange(2, 4).Draw(t, "depth")), newScope(syntax)
				scope.Strict = rapid.Bool().Draw(t, "strict")
				p, _ := Compile(text, scope)
				for range 3 {
					if tried++; p != nil {
						env := drawEnv(t)
						checkAgreement(t, text, scope, p, env)
						if _, err := p.Eval(env); err == nil {
							evaluated++
						}
					}
				}
			})
			if !t.Failed() && evaluated < tried/2 {
				t.Errorf("only %d of %d evaluations gave a value", evaluated, tried)
			}
		})
	}
}

// Random trees seldom bring two particular edge values together, so all pairs are tried.
func TestOperatorsAgreeOnEveryPair(t *testing.T) {
	operands := strings.Fields("2 2.5 9007199254740992.0 '42' true Src.j Src.id Src.x Src.nan Src.nx Src.num Src.ns Src.yes Src.nb Src.d")
	for _, syntax := range []Syntax{Proton, Expr} {
		scope, env := newScope(syntax), newEnv()
		for operator := range strings.FieldsSeq("== != < >= - * / && ||") {
			for i := range len(operands) * len(operands) {
				text := operands[i/len(operands)] + " " + operator + " " + operands[i%len(operands)]
				if p, _ := Compile(text, scope); p != nil {
					checkAgreement(t, text, scope, p, env)
				}
			}
		}
	}
}

// Every function, given any arguments, either fails or keeps to its declared result.
func TestFunctionsTakeAnyArguments(t *testing.T) {
	arguments := strings.Fields(`0 -1 3 2.5 1e300 9223372036854775807 -9223372036854775808 '' 'a' '(' '😀b' '[1]' 'native_date_array'
		null true Src.nan Src.s Src.ns Src.d Src.id Src.ia Src.grid Src.o Reading.lane trend.participants ArrayGet(trend.participants,0)`)
	scope := newScope(Proton)
	rapid.Check(t, func(t *rapid.T) {
		drawn := rapid.SliceOfN(rapid.SampledFrom(arguments), 7, 7).Draw(t, "arguments")
		offset := rapid.IntRange(0, 9).Draw(t, "offset")
		for i, name := range functionNames() {
			for n := range len(drawn) + 1 {
				if i%10 != offset || !findFunction(name).takes(n) || n > len(findFunction(name).params)+1 {
					continue
				}
				text := fmt.Sprintf("%s(%s)", name, strings.Join(drawn[:n], ", "))
				if p, _ := Compile(text, scope); p != nil {
					checkAgreement(t, text, scope, p, newEnv())
				}
			}
		}
	})
}
