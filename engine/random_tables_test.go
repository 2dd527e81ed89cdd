package engine_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/tablefile"
)

func TestRandomTableChangesAgreeWithTheInterpreter(t *testing.T) {
	t.Parallel()
	checks, mattered := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		s := scenarios.Draw(t, "scenario")
		still := s.withLookUps(seededDice(s.seed))
		trial := newTrial(t, still.withTableChanges(seededDice(s.seed)))
		t.Log(trial.GoString())
		first, other := trial.run(trial.plainWay()), trial.run(trial.randomWay())
		trial.compareWithInterpreter(first)
		trial.compareWithInterpreter(other)
		trial.compareRuns(other, first)
		alike := func(a, b *epn.Event) bool { return describe(a) == describe(b) }
		if checks++; !s.long && !slices.EqualFunc(trial.derived, newTrial(t, still).derived, alike) {
			mattered++
		}
	})
	if t.Logf("the changes mattered in %d of %d", mattered, checks); mattered < checks/5 && !fewChecks() {
		t.Error("they mattered in too few")
	}
}

const randomTables = `"tables":[
 {"name":"List","columns":[{"name":"k","type":"String"}],"rows":[{"k":"1"}]},
 {"name":"Map","key":"id","columns":[{"name":"v","type":"Double"},{"name":"id","type":"Integer"}],"rows":[{"id":1,"v":3},{"id":2,"v":1}]}],
`

// lookUps are put in place of parts of a random network's expressions.
var lookUps = []struct {
	part *regexp.Regexp
	by   string
}{
	{regexp.MustCompile(`\w+\.x\b`), "Lookup('Map', $0, 'v', 2)"},
	{regexp.MustCompile(`(\w+\.k) != '1'`), "InTable('List', $1)"},
	{regexp.MustCompile(`Mod\((\w+\.j), 2\)`), "Lookup('Map', $1, 'v')"},
	{regexp.MustCompile(`(\w+\.OccurrenceTime) = \w+\.DetectionTime`), "InTable('Map', 2)"},
}

func (s scenario) withLookUps(roll dice) scenario {
	n := *s.randomNetwork
	n.source = nil
	for line := range bytes.Lines(s.source) {
		// The interpreter judges a pattern's steps in hindsight, when the rows may be others.
		if !bytes.Contains(line, []byte(`"epaType":"Pattern"`)) {
			line = addLookUps(roll, line)
		}
		n.source = append(n.source, line...)
	}
	n.source = bytes.Replace(n.source, []byte(`"events":`), []byte(randomTables+`"events":`), 1)
	s.randomNetwork = &n
	return s
}

func addLookUps(roll dice, line []byte) []byte {
	for _, l := range lookUps {
		line = l.part.ReplaceAllFunc(line, func(part []byte) []byte {
			if roll.oneIn(3) {
				return part
			}
			return l.part.ReplaceAll(part, []byte(l.by))
		})
	}
	return line
}

func (s scenario) withTableChanges(roll dice) scenario {
	var steps []step
	for _, next := range s.steps {
		if roll.oneIn(max(5, len(s.steps)/20)) {
			steps = append(steps, randomTableChange(roll))
		}
		steps = append(steps, next)
	}
	s.steps = steps
	return s
}

func randomTableChange(roll dice) step {
	s := step{table: pick(roll, "Map", "Map", "List")}
	key := func() string { return pick(roll, "1", "2", "3", "4", "11", "21") }
	row := key
	if s.table == "Map" {
		row = func() string { return fmt.Sprintf(`{"id":%s,"v":%s}`, key(), pick(roll, "1", "4", "0.5", "null")) }
	}
	list := func(item func() string) string {
		items := make([]string, roll(4))
		for i := range items {
			items[i] = item()
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	if s.rows = list(row); !roll.oneIn(3) {
		s.rows = fmt.Sprintf(`{"put":%s,"remove":%s}`, s.rows, list(key))
	}
	return s
}

// change reads a step's rows: an array that replaces the table's, or a patch.
func (s step) change(t failer, network *epn.Network) *table.Change {
	contents, err := (*table.Set)(network.Tables()).Find(s.table)
	must(t, err)
	rows, err := tablefile.ReadPatch(contents.Table, []byte(s.rows))
	if s.rows[0] == '[' {
		rows, err = tablefile.Read(contents.Table, []byte(s.rows), tablefile.JSON)
	}
	must(t, err)
	return rows.Change
}

func (r *runner) changeTable(s step) {
	tables, err := (*table.Set)(r.engine.Tables()).Apply(s.change(r.t, r.network))
	must(r.t, err)
	r.engine.SetTables((*epn.Tables)(tables))
}
