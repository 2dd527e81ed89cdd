package loader_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/model"
)

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFieldsReachTheModel(t *testing.T) {
	equal(t, "problems", report(shop(t)), "")
	n := load(t, shop(t))
	equal(t, "time", fmt.Sprint(n.Time), "{event 2000 5000 true Europe/Berlin}")
	equal(t, "properties", n.Producers[0].Properties, map[string]string{"dateformat": "yyyyMM", "delimiter": "\t"})

	customer, amount := n.Types.Lookup("Order").Attributes[2], n.Types.Lookup("Order").Attributes[3]
	equal(t, "path", customer.Path, []string{"buyer", "a/b~1"})
	equal(t, "required and sensitive", []bool{customer.Required, customer.Sensitive, amount.Required}, []bool{true, true, false})
	equal(t, "default", amount.Default.String(), "7.0")

	underpaid, takings := n.Rules[0], n.Rules[1]
	equal(t, "policies", []bool{underpaid.Single, underpaid.Deferred, takings.Single, takings.Deferred}, []bool{true, false, false, true})
	equal(t, "reuse", []bool{underpaid.Operands[0].Reuse, underpaid.Operands[1].Reuse}, []bool{true, false})
	equal(t, "context variables follow the rule's own", takings.ContextVariables[0].Index, 1)

	untilPaid, campaign := underpaid.Context.Temporals[0], takings.Context.Temporals[0]
	equal(t, "shortest deadline", *untilPaid.Deadline, model.Deadline{After: 60000, Discard: true})
	equal(t, "reads the opener", untilPaid.Terminators[0].ReadsOpener, true)
	midnight := time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC) // 02:00 in Berlin
	equal(t, "start", campaign.AbsoluteInitiators, []model.AbsoluteInitiator{{At: midnight.UnixMilli(), Every: 3000}})
	equal(t, "end", campaign.AbsoluteTerminators, []model.AbsoluteTerminator{{At: midnight.AddDate(0, 0, 1).UnixMilli(), Policy: model.Last}})
	equal(t, "panes", *campaign.Sliding, model.Sliding{Duration: 5000, Period: 1000})
}

func TestFormsOfATimeStamp(t *testing.T) {
	for _, form := range []string{"2/7/2026-02:00:00", "2026-07-02 02:00:00", "2026-07-02T02:00:00.000", "2026-07-02 00:00:00Z", "2026-07-02T09:00:00+0900"} {
		campaign := load(t, edit(t, shop(t), "2026-07-02T00:00:00Z", form)).Rules[1].Context.Temporals[0]
		equal(t, form, campaign.AbsoluteTerminators[0].At, time.Date(2026, 7, 2, 0, 0, 0, 0, time.UTC).UnixMilli())
	}
}

// Each word of the network is mistyped in turn. A declaration's name is exempt,
// since every use of it is then a mistake of its own.
func TestOneTypoGivesOneProblemAtItsSpot(t *testing.T) {
	source := shop(t)
	declared := regexp.MustCompile(`"(name": "\w+", "(attributes|type|participantEvents|temporalContexts|aggregationType)|alias)"`)
	tried := 0
	for _, at := range regexp.MustCompile(`[A-Za-z]{4,}`).FindAllStringIndex(source, -1) {
		rest := source[max(0, at[0]-len(`"alias": "`)):]
		if found := declared.FindStringIndex(rest); found != nil && found[0] < 2 {
			continue
		}
		typo := source[:at[1]] + "x" + source[at[1]:]
		_, problems := epn.Load([]byte(typo), agents.Builtin())
		if len(problems) == 0 {
			continue // free text
		}
		tried++
		line, column := 1+strings.Count(source[:at[0]], "\n"), at[0]-strings.LastIndex(source[:at[0]], "\n")
		if p := problems[0]; len(problems) > 1 || p.Line != line || column < p.Column || column >= p.EndColumn {
			t.Errorf("%sx at %d:%d gives\n%s", source[at[0]:at[1]], line, column, report(typo))
		}
	}
	if tried < 200 {
		t.Errorf("only %d typos were noticed", tried)
	}
}

func TestLimits(t *testing.T) {
	entries := func(format string) func(int) string {
		return func(n int) string {
			list := make([]string, n)
			for i := range list {
				list[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
			}
			return strings.Join(list, ",")
		}
	}
	network := func(contexts, operands string) string {
		return `{"epn": {"events": [{"name": "A"}], "contexts": {` + contexts + `},
			"epas": [{"name": "R", "epaType": "All", "context": "Always", "inputEvents": [` + operands + `]}]}}`
	}
	const operand = `{"name": "A"}`
	composite := func(list, declarations, declaration string) func(int) string {
		return func(n int) string {
			return network(`"`+declarations+`": [`+entries(declaration)(n)+`], "composite": [{"name": "C", "`+list+`": [`+entries(`{"name": "c#"}`)(n)+`]}]`, operand)
		}
	}
	for _, limit := range []struct {
		most    int
		source  func(n int) string
		message string
	}{
		{32, func(n int) string { return network("", entries(`{"name": "A", "alias": "a#"}`)(n)) }, `"inputEvents" has more than 32 entries`},
		{16, composite("segmentationContexts", "segmentation", `{"name": "c#"}`), `"segmentationContexts" has more than 16 entries`},
		{8, composite("temporalContexts", "temporal", `{"name": "c#", "type": "TemporalInterval"}`), `"temporalContexts" has more than 8 entries`},
		{10_000, func(n int) string { return `{"epn": {"events": [` + entries(`{"name": "A#"}`)(n) + `]}}` }, `"events" has more than 10000 entries`},
		{300_000, func(n int) string {
			return network(fmt.Sprintf(`"temporal": [{"name": "T", "type": "SlidingTimeWindow", "duration": %d, "slidingPeriod": 3}]`, n), operand)
		}, "this period keeps 100001 panes open at once, and the limit is 100000"},
		{16 << 20, func(n int) string { s := network("", operand); return s + strings.Repeat(" ", n-len(s)) }, "the file is larger than 16 MiB"},
		{63, func(n int) string {
			return `{"x": ` + strings.Repeat("[", n) + strings.Repeat("]", n) + "," + network("", operand)[1:]
		}, "values are nested more than 64 deep"},
	} {
		equal(t, "at the limit", errorsIn(limit.source(limit.most)), []string(nil))
		equal(t, "past the limit", errorsIn(limit.source(limit.most+1)), []string{limit.message})
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(shop(f))
	for _, path := range glob(f, "testdata/problems/*.txtar") {
		for i, file := range txtar.Parse([]byte(read(f, path))).Files {
			if i%2 == 0 {
				f.Add(string(file.Data))
			}
		}
	}
	f.Fuzz(func(t *testing.T, source string) { checkOutcome(t, source) })
}

func checkOutcome(t interface{ Fatalf(string, ...any) }, source string) {
	network, problems := epn.Load([]byte(source), agents.Builtin())
	failed := false
	for _, p := range problems {
		failed = failed || !p.Warning
		if p.Line < 1 || p.Column < 1 || p.EndColumn <= p.Column || p.Message == "" || strings.Count(p.String(), "\n") > 3 {
			t.Fatalf("malformed problem:\n%s", p)
		}
	}
	if failed != (network == nil) {
		t.Fatalf("the network is %v, and the problems are %v", network, problems)
	}
}
