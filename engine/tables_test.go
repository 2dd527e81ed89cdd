package engine_test

import (
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

const limitsNetwork = `{"epn": {"name": "Limits", "time": {"lateness": 0},
	"events": [
		{"name": "Spent", "attributes": [{"name": "card", "type": "String"}, {"name": "amount", "type": "Double"}]},
		{"name": "Over", "attributes": [{"name": "total", "type": "Double"}]}],
	"tables": [{"name": "Limits", "key": "card", "rows": [{"card": "a", "most": 10}],
		"columns": [{"name": "card", "type": "String"}, {"name": "most", "type": "Double"}]}],
	"epas": [{"name": "Total", "epaType": "Aggregate", "key": "card", "inputEvents": [{"name": "Spent", "consumptionPolicy": "Reuse"}],
		"computedVariables": [{"name": "Total", "aggregationType": "Sum", "Spent": "Spent.amount * Lookup('Limits', 'rate', 'most', 1)"}],
		"derivedEvents": [{"name": "Over", "condition": "Total > Lookup('Limits', context.card, 'most', 100)", "expressions": {"total": "Total"}}]}]}}`

func ExampleEngine_SetTables() {
	network, problems := epn.Load([]byte(limitsNetwork), agents.Builtin())
	if network == nil {
		log.Fatal(problems)
	}
	e := engine.New(network, engine.Options{})
	tables, err := e.Tables().Update("Limits", []map[string]any{{"card": "b", "most": 20}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	e.SetTables(tables)

	spent, err := network.NewEvent("Spent", time.Unix(1, 0), map[string]any{"card": "b", "amount": 25})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := e.Apply([]*epn.Event{spent}, func(derived []*epn.Event) error {
		total, _ := derived[0].Get("total")
		fmt.Println(derived[0].Name(), total)
		return nil
	}); err != nil {
		log.Fatal(err)
	}
	// Output: Over 25
}

// limits takes pairs of old and new text.
func limits(t *testing.T, edits ...string) *epn.Network {
	return load(t, []byte(strings.NewReplacer(edits...).Replace(limitsNetwork)))
}

func (r *rig) setLimit(card string, most float64) {
	tables, err := r.Tables().Update("Limits", []map[string]any{{"card": card, "most": most}}, nil)
	must(r.t, err)
	r.SetTables(tables)
}

func (r *rig) expectTotals(want ...any) {
	r.t.Helper()
	var got []any
	for _, e := range r.derived {
		total, _ := e.Get("total")
		got = append(got, total)
	}
	r.derived = nil
	equal(r.t, "totals", got, want)
}

func TestHeldEventsReadTheRowsOfWhenTheyAreHandled(t *testing.T) {
	r := startNetwork(t, limits(t, `"lateness": 0`, `"lateness": 1000`), engine.Options{Shards: 2})
	r.send(`Spent@1000 card="b" amount=6`, `Spent@2000 card="b" amount=1`)
	r.setLimit("b", 5)
	r.expectTotals()
	r.advance(2000)
	r.expectTotals(7.0)
}

func TestALookUpOfAConstantKeyFollowsTheTable(t *testing.T) {
	r := startNetwork(t, limits(t, "Spent.amount * ", ""), engine.Options{})
	r.send(`Spent@1000 card="a"`)
	r.setLimit("rate", 30)
	r.send(`Spent@2000 card="a"`)
	r.expectTotals(31.0)
}

func TestWhatAnEditOfATableKeeps(t *testing.T) {
	for name, c := range map[string]struct {
		edit []string
		want []any
	}{
		"a new column keeps the rows and the windows":    {[]string{`"columns": [`, `"columns": [{"name": "note", "type": "String"}, `}, []any{8.0}},
		"other rows replace the contents, but no window": {[]string{`"most": 10`, `"most": 7.5`}, []any{8.0}},
		"other rows undo a change":                       {[]string{`"most": 10`, `"most": 9`}, nil},
		"another type converts the rows, and resets":     {[]string{`"most", "type": "Double"`, `"most", "type": "Integer"`}, []any{6.0}},
	} {
		t.Run(name, func(t *testing.T) {
			r := startNetwork(t, limits(t), engine.Options{})
			r.setLimit("a", 5)
			r.send(`Spent@1000 card="a" amount=2`)
			next := limits(t, c.edit...)
			changed, err := r.Change(next, engine.Options{}, r.emit)
			must(t, err)
			r = restore(t, next, changed.Snapshot(), engine.Options{})
			r.send(`Spent@2000 card="a" amount=6`)
			r.expectTotals(c.want...)
		})
	}
}

func TestASnapshotNeedsTheSameTables(t *testing.T) {
	more := limits(t, `"tables": [`, `"tables": [{"name": "More", "columns": [{"name": "k", "type": "String"}]}, `)
	wider := limits(t, `"columns": [`, `"columns": [{"name": "note", "type": "String"}, `)
	for want, pair := range map[string][2]*epn.Network{
		"the snapshot has a table More, and the network has not":      {more, limits(t)},
		"the network has a table that the snapshot has not":           {limits(t), more},
		"the columns of table Limits have changed since the snapshot": {limits(t), wider},
	} {
		_, err := engine.Restore(pair[1], engine.New(pair[0], engine.Options{}).Snapshot(), engine.Options{})
		fails(t, err, want)
	}
}

func TestAFaultyChangeFromGoIsRefusedWhole(t *testing.T) {
	tables := limits(t).Tables()
	_, err := tables.Replace("Limits", []map[string]any{{"card": "a"}, {"card": "b", "mots": 1}})
	fails(t, err, `row 2: table Limits has no column "mots"; did you mean "most"?`)
	_, err = tables.Update("Limits", nil, []any{nil})
	fails(t, err, "key 1: the key card has no value")
}
