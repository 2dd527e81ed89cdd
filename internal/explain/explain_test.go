package explain_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/portent-cep/portent/agents"
	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/model"
)

// stream is so many events of the type A, a millisecond and a line apart, whose n counts from 0.
type stream struct {
	network *epn.Network
	events  int
	lastID  string
	replays int
}

func newStream(t *testing.T, events int, rule string) *stream {
	t.Helper()
	network, problems := epn.Load([]byte(`{"epn": {"events": [{"name": "A", "attributes": [{"name": "n", "type": "Integer"}]},
		{"name": "B", "attributes": [{"name": "n", "type": "Integer"}]}], "epas": [`+rule+`]}}`), agents.Builtin())
	if network == nil {
		t.Fatal(problems)
	}
	return &stream{network: network, events: events}
}

func (s *stream) options() explain.Options {
	return explain.Options{Network: (*model.Sealed)(s.network).Open()}
}

func (s *stream) Replay(pass *explain.Pass) error {
	options := engine.Options{Shards: 1}
	batch, lines := make([]*epn.Event, s.events), make([]int, s.events)
	for i := range batch {
		e := event.Make(s.options().Network.Types.Lookup("A"), []event.Value{event.DateValue(int64(i)), {}, event.IntValue(int64(i))})
		batch[i], lines[i] = (*epn.Event)(&e), i+1
	}
	if pass != nil {
		options.Backstage.Trace, s.replays = pass, s.replays+1
		pass.Read(1, explain.Place{}, lines)
	}
	_, err := engine.New(s.network, options).Apply(batch, func(derived []*epn.Event) error {
		last := (*event.Event)(derived[len(derived)-1])
		s.lastID = last.Get(last.Type().IDSlot).Str()
		return nil
	})
	return err
}

func (s *stream) explainLast(t *testing.T, limit int) *explain.Tree {
	t.Helper()
	if err := s.Replay(nil); err != nil {
		t.Fatal(err)
	}
	options := s.options()
	options.Limit = limit
	tree, err := explain.Alert(s, explain.Lead{ID: s.lastID}, options)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestAWindowOfMoreEventsThanAreKeptStillListsItsFirst(t *testing.T) {
	tree := newStream(t, 60_000, `{"name": "Many", "epaType": "Aggregate", "context": "Always", "inputEvents": [{"name": "A"}],
		"computedVariables": [{"name": "N", "aggregationType": "Count"}], "assertion": "N = 60000", "derivedEvents": [{"name": "B"}]}`).explainLast(t, 4)
	var lines []int
	for _, e := range tree.Alert.Derivation.Behind {
		lines = append(lines, e.Event.Line)
	}
	if d := tree.Alert.Derivation; !slices.Equal(lines, []int{1, 2, 59_999, 60_000}) || d.LeftOut != 59_996 || d.Unknown+len(tree.Gaps) > 0 {
		t.Errorf("got the lines %v, %d left out, %d unknown and the gaps %q", lines, d.LeftOut, d.Unknown, tree.Gaps)
	}
}

func TestALongLoopIsCutShortAndSaysSo(t *testing.T) {
	s := newStream(t, 1, `{"name": "Again", "epaType": "Basic", "inputEvents": [{"name": "A", "filterExpression": "A.n < 500"}],
		"derivedEvents": [{"name": "A", "expressions": {"n": "A.n + 1"}}]}`)
	got := fmt.Sprint(s.explainLast(t, 0).Gaps, s.replays)
	if want := "[The tree is cut short at 32 levels and 32 events. To go on, explain a derived event at its edge by its id.] 33"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAStoryKeepsItsLastStepsAndCountsThemAll(t *testing.T) {
	s := newStream(t, 1000, `{"name": "Odd", "epaType": "Basic", "inputEvents": [{"name": "A", "filterExpression": "Mod(A.n, 2) = 1"}], "derivedEvents": [{"name": "B"}]}`)
	options := s.options()
	story, err := explain.Key(s, explain.Question{Rule: options.Network.Rules[0], From: 100, To: 899}, options)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(story.Events, story.Fired, story.LeftOut, len(story.Steps), story.Steps[0].Event.Line); got != "800 400 600 200 701" {
		t.Errorf("events, alerts, steps left out, steps and first line: got %s", got)
	}
}
