package engine_test

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/portent-cep/portent/engine"
)

// summing is a rule over As by k. It gives a variable V as the x of an Out, unless its fields say otherwise.
type summing struct{ window, variable, fields, operands, derived string }

func (s summing) sketch() sketch {
	or := func(text, otherwise string) string {
		if text == "" {
			return otherwise
		}
		return text
	}
	return sketch{rules: fmt.Sprintf(`{%s "name": "Sum", "epaType": "Aggregate", "key": "k", "window": {%s}, "inputEvents": [%s],
		"computedVariables": [{"name": "V", %s}], "derivedEvents": [{"name": "Out", "expressions": {%s}}]}`,
		s.fields, s.window, or(s.operands, `{"name": "A"}`), s.variable, or(s.derived, `"x": "V"`))}
}

func ofX(aggregation string) string {
	how, settings, _ := strings.Cut(aggregation, " ")
	if settings != "" {
		settings += ","
	}
	return fmt.Sprintf(`"aggregationType": %q, %s "A": "A.x"`, how, settings)
}

func lastN(n int) string { return fmt.Sprintf(`"type": "Rolling", "count": %d`, n) }

// series is an A for each of some values, a millisecond apart.
func series(values string) (texts []string) {
	for i, x := range strings.Fields(values) {
		texts = append(texts, fmt.Sprintf("A@%d k=a x=%s", i, x))
	}
	return texts
}

// results takes the last value of each derived event.
func (r *rig) results() string {
	texts := r.take()
	for i, text := range texts {
		texts[i] = text[strings.LastIndex(text, "=")+1:]
	}
	return strings.Join(texts, " ")
}

func TestAggregations(t *testing.T) {
	for _, c := range []struct{ aggregation, values, want string }{
		{"Average", "4 null 8", "6.0"},
		{"StandardDeviation", "1 3 null 5", "2.0"},
		{"StandardDeviation", "0.1 0.1 0.1", "0.0"},
		{"StandardDeviation", "1000000001 1000000002 1000000003", "1.0"},
		{"StandardDeviation", "5", "NaN"},
		{"StandardDeviation", "1 Infinity", "NaN"},
		{`Percentile "percentile": 50`, "4 1 null 3 2", "2.5"},
		{`Percentile "percentile": 40`, "15 20 35 40 50", "29.0"},
		{`Percentile "percentile": 0`, "4 1 3", "1.0"},
		{`Percentile "percentile": 100`, "4 1 3", "4.0"},
		{`Percentile "percentile": 50`, "-1e308 1e308", "0.0"},
		{`Percentile "percentile": 50`, "1 NaN 2", "NaN"},
		{`Percentile "percentile": 50`, "null", "NaN"},
		{"DistinctCount", "1 2 1 null 0 -0.0 NaN NaN", "4.0"},
		{"First", "null 2 3", "2.0"},
		{"Last", "1 2 null", "2.0"},
		{"Last", "null", "null"},
		{`ExponentialMean "alpha": 0.5`, "1 null 4", "3.0"},
		{`ExponentialMean "alpha": 1`, "1e18 4", "4.0"},
		{`ExponentialMean "alpha": 0.3`, "0.1 0.1 0.1 0.1", "0.1"},
		{`ExponentialMean "halfLife": "1ms"`, "0 null 5", "4.0"},
		{`ExponentialMean "halfLife": 1`, "null", "NaN"},
	} {
		for _, window := range []string{lastN(10), `"type": "Tumbling", "duration": "1h"`} {
			r := start(t, summing{window: window, variable: ofX(c.aggregation)}.sketch(), engine.Options{Shards: 1})
			r.send(series(c.values)...)
			got := r.results()
			equal(t, fmt.Sprint(c.aggregation, " of ", c.values, " in ", window), got[strings.LastIndex(got, " ")+1:], c.want)
		}
	}
}

func TestValuesKeepTheirType(t *testing.T) {
	events := []string{"A@1 k=a id=9007199254740992", "A@2 k=a id=9007199254740993", "A@3 k=a id=9007199254740993"}
	for how, want := range map[string]string{
		"DistinctCount": "1 2 1",
		"First":         "9007199254740992 9007199254740992 9007199254740993",
		"Last":          "9007199254740992 9007199254740993 9007199254740993",
	} {
		rule := summing{window: lastN(2), variable: `"aggregationType": "` + how + `", "A": "A.id"`, derived: `"id": "V"`}
		r := start(t, rule.sketch(), engine.Options{Shards: 1})
		r.send(events...)
		equal(t, how, r.results(), want)
	}
}

func TestWhatARollingWindowHolds(t *testing.T) {
	const before, consuming = `, "excludeCurrent": true`, `{"name": "A", "consumptionPolicy": "Consume"}`
	for name, c := range map[string]struct {
		summing
		want string
	}{
		"by time":         {summing{window: `"type": "Rolling", "duration": 2`}, "[1] [1, 2] [2, 3] [3, 4] [4, 5]"},
		"by both":         {summing{window: `"type": "Rolling", "duration": 3, "count": 1`}, "[1] [2] [3] [4] [5]"},
		"before by time":  {summing{window: `"type": "Rolling", "duration": 2` + before}, "[] [1] [2] [3] [4]"},
		"before by count": {summing{window: lastN(2) + before}, "[] [1] [1, 2] [2, 3] [3, 4]"},
		"without a match": {summing{window: lastN(2) + before, fields: `"assertion": "current.x = 5",`}, "[3, 4]"},
		"consumed":        {summing{window: lastN(3), fields: `"assertion": "V = 2",`, operands: consuming}, "[1, 2] [3, 4]"},
		"consumed before": {summing{window: lastN(3) + before, fields: `"assertion": "V = 2",`, operands: consuming}, "[1, 2] [3, 4]"},
	} {
		c.variable, c.derived = `"aggregationType": "Count"`, `"k": "Concat('', A.x)"`
		r := start(t, c.sketch(), engine.Options{Shards: 1})
		r.send(series("1 2 3 4 5")...)
		equal(t, name, strings.ReplaceAll(r.results(), ".0", ""), c.want)
	}
}

func TestCurrentIsOfAnyOperandsType(t *testing.T) {
	source := `{"epn": {"events": [{"name": "A", "attributes": [{"name": "x", "type": "Double"}]},
		{"name": "B", "attributes": [{"name": "y", "type": "String"}]}, {"name": "Out", "attributes": [{"name": "k", "type": "String"}]}],
		"epas": [{"name": "R", "epaType": "Aggregate", "context": "Always", "inputEvents": [{"name": "A"}, {"name": "B"}],
		"derivedEvents": [{"name": "Out", "expressions": {"k": "Concat(current.Name, ':', current.x, ':', current.y)"}}]}]}}`
	r := startNetwork(t, load(t, []byte(source)), engine.Options{})
	r.send("A@1 x=1", "B@2 y=b")
	equal(t, "the events in hand", r.results(), "A:1.0:null B:null:b")
}

func TestOperandsKeepTheNamesOfLaterAdditions(t *testing.T) {
	for _, name := range []string{"alpha", "percentile", "halfLife", "current"} {
		r := start(t, summing{
			window: lastN(2), operands: `{"name": "A", "alias": "` + name + `"}`,
			variable: fmt.Sprintf(`"aggregationType": "Sum", %q: "%[1]s.x"`, name), derived: `"x": "V + ArraySize(` + name + `.x)"`,
		}.sketch(), engine.Options{Shards: 1})
		r.send(series("10 20")...)
		equal(t, name, r.results(), "11.0 32.0")
	}
}

func TestAggregatesMeetTheirLimits(t *testing.T) {
	const leftOut = "Sum@2: limit: V has more than 2 values, or 512 MiB of them, in one window; further ones are left out"
	const hour = `"duration": "1h", "type": `
	for _, c := range []struct{ window, aggregation, want, fault string }{
		{hour + `"Rolling"`, "Sum", "1.0 3.0 6.0 5.0", "Sum@2: limit: a Rolling window holds at most 2 events or 512 MiB; the oldest leave early"},
		{hour + `"Tumbling"`, "DistinctCount", "1.0 2.0 2.0 2.0", leftOut},
		{hour + `"Tumbling"`, `Percentile "percentile": 100`, "1.0 2.0 2.0 2.0", leftOut},
	} {
		r := start(t, summing{window: c.window, variable: ofX(c.aggregation)}.sketch(), engine.Options{Limits: engine.Limits{WaitingEvents: 2}})
		r.send(series("1 2 4 1")...)
		equal(t, c.aggregation, r.results(), c.want)
		r.expectFaults(c.fault)
	}
}

// documented starts one of the rules in docs/aggregates.md, after some replacements.
func documented(t *testing.T, example int, replacements ...string) *rig {
	page, err := os.ReadFile("../docs/aggregates.md")
	must(t, err)
	rule := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllSubmatch(page, -1)[example][1]
	const sensor, user = `{"name": "sensor", "type": "String"}, {"name": "value", "type": "Double"}`, `{"name": "user", "type": "String"}`
	return startNetwork(t, load(t, []byte(`{"epn": {"events": [{"name": "Reading", "attributes": [`+sensor+`]},
		{"name": "Drift", "attributes": [`+sensor+`, {"name": "mean", "type": "Double"}]}, {"name": "Failure", "attributes": [`+user+`]},
		{"name": "Attack", "attributes": [`+user+`, {"name": "n", "type": "Integer"}]}],
		"epas": [`+strings.NewReplacer(replacements...).Replace(string(rule))+`]}}`)), engine.Options{})
}

func TestAReadingAgainstItsBaseline(t *testing.T) {
	readings := []string{
		"Reading@0 sensor=a value=100", "Reading@1000 sensor=a value=100", "Reading@2000 sensor=a value=115",
		"Reading@3000 sensor=b value=500", "Reading@3602000 sensor=a value=900",
	}
	r := documented(t, 0)
	r.send(readings...)
	r.expect("Drift@2000 sensor=a value=115.0 mean=100.0")
	r.expectFaults()

	r = documented(t, 0, `"excludeCurrent": true`, `"excludeCurrent": false`)
	r.send(readings...)
	r.expect()
}

func TestOneAlertAnIncident(t *testing.T) {
	r := documented(t, 1)
	for second := range 3600 {
		if r.send(fmt.Sprintf("Failure@%d user=a", 1000*second)); second >= 100 && second < 120 {
			r.send(fmt.Sprintf("Failure@%d user=b", 1000*second))
		}
	}
	r.expect("Attack@10000 user=a n=11", "Attack@110000 user=b n=11", "Attack@1810000 user=a n=60")
}

func TestADamagedSnapshotOfAggregatesIsRefusedOrRuns(t *testing.T) {
	variables := []string{`"aggregationType": "Count"`, `"name": "Text", "aggregationType": "First", "A": "A.k"`}
	for i, aggregation := range everyAggregation {
		variables = append(variables, fmt.Sprintf(`"name": "V%d", %s`, i, ofX(aggregation)))
	}
	for _, window := range []string{lastN(2), `"type": "Session", "gap": 9`} {
		r := start(t, summing{
			window: window, variable: strings.Join(variables, "}, {"), operands: `{"name": "A"}, {"name": "B", "consumptionPolicy": "Consume"}`,
			derived: `"k": "Concat(Text, A.k, CDF(V, 1))"`,
		}.sketch(), engine.Options{Shards: 1})
		r.send(series("1 1e30 3")...)
		snapshot, after := unsealed(r.Snapshot()), r.parse("B@3 k=a", "A@4 k=a x=1", "A@5 k=a x=2")
		for i := range snapshot {
			if body := bytes.Clone(snapshot); i == 0 || body[i] != 0 || body[i-1] != 0 {
				body[i]++
				restoreAndRun(t, r.network, body, after)
			}
		}
	}
}
