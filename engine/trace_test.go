package engine_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/explain"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
)

// past replays a trial a step at a time. An input's line is its step.
type past struct {
	*trial
	// changes hands the state to a new engine after every so many steps, unless it is 0.
	changes int
	// With progress, which a whole run has left, a replay is narrow and skips the events that it does not need.
	progress []trace.Progress
	// A replay begins after the steps that snapshot has.
	snapshot []byte
	from     int

	last outcome
	// reached has the progress after each step of the last replay.
	reached []trace.Progress
}

func (p *past) model() *model.Network { return (*model.Sealed)(p.network).Open() }

func (p *past) Replay(pass *explain.Pass) (err error) {
	p.last, p.reached = outcome{}, nil
	options := engine.Options{Shards: 1, Limits: p.limits, OnFault: func(f engine.Fault) { p.last.faults = append(p.last.faults, f) }}
	printer := explain.NewFingerprinter(p.model())
	var wanted []uint64
	if pass != nil {
		options.Backstage.Trace, pass.Narrow, wanted = pass, p.progress != nil, printer.Wanted(pass.Needs(p.model()))
	}
	e := engine.New(p.network, options)
	if p.snapshot != nil {
		e, err = engine.Restore(p.network, p.snapshot, options)
		must(p.t, err)
	}
	emit := func(derived []*epn.Event) error {
		p.last.derived = append(p.last.derived, derived...)
		return nil
	}
	for i := p.from; i < len(p.marks) && err == nil; i++ {
		switch step := p.steps[i]; {
		case step.flush:
			err = e.Flush(emit)
		case step.event == "":
			err = e.AdvanceTo(time.UnixMilli(step.at), emit)
		case p.progress != nil && backstage.Of(e).Progress().Started && !slices.ContainsFunc(printer.Append(nil, []event.Event{event.Event(*p.events[i])}),
			func(hash uint64) bool { return slices.Contains(wanted, hash) }):
			err = backstage.Of(e).SkipTo(p.progress[i], emit)
		default:
			if pass != nil {
				pass.Read(backstage.Of(e).Progress().Arrived+1, explain.Place{}, []int{i})
			}
			batch, reclaim := lend(p.events[i : i+1])
			_, err = e.Apply(batch, emit)
			reclaim()
		}
		if p.reached = append(p.reached, backstage.Of(e).Progress()); err == nil && p.changes > 0 && i%p.changes == 0 {
			e, err = e.Change(p.network, options, emit)
		}
		if i == len(p.marks)/2 {
			p.last.stops = append(p.last.stops, position{step: i, stats: e.Stats(), snapshot: e.Snapshot()})
		}
	}
	return err
}

func (p *past) question(r *model.Rule) explain.Question {
	q := explain.Question{Rule: r, From: explain.Earliest, To: explain.Latest}
	for _, s := range slices.Concat(r.Context.Segmentations, r.Internal) {
		if q.Key == nil || p.roll.oneIn(2) && q.Key[0].Name != s.Name {
			q.Key = append(q.Key, explain.Term{Name: s.Name, Value: pick(p.roll, "1", "1", "11")})
		}
	}
	return q
}

func asJSON(t failer, answer any, err error) []string {
	t.Helper()
	must(t, err)
	text, err := json.MarshalIndent(answer, "", " ")
	must(t, err)
	return strings.Split(string(text), "\n")
}

func TestTracingRandomNetworksChangesNoResult(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		p := &past{trial: newTrial(t, shortScenarios.Draw(t, "scenario"))}
		if p.changes = pick(p.roll, 0, 0, 7); p.roll.oneIn(3) {
			p.limits = engine.Limits{WaitingEvents: pick(p.roll, 1, 2, 5), Combinations: pick(p.roll, 2, 5), WindowsPerKey: pick(p.roll, 1, 2, 5)}
		}
		must(t, p.Replay(nil))
		plain, progress := p.last, p.reached
		q := p.question(pick(p.roll, p.model().Rules...))
		options := explain.Options{Network: p.model()}
		_, err := explain.Key(p, q, options)
		must(t, err)
		p.compareRuns(&p.last, &plain)

		if len(plain.stops) > 0 && p.changes == 0 && p.roll.oneIn(2) {
			p.snapshot, p.from = plain.stops[0].snapshot, plain.stops[0].step+1
		}
		if p.roll.oneIn(2) {
			q.To = epoch + tick*int64(p.roll(60))
		}
		story, err := explain.Key(p, q, options)
		whole := asJSON(t, story, err)
		p.progress = progress
		story, err = explain.Key(p, q, options)
		equal(t, "the narrow replay's story", asJSON(t, story, err), whole)
	})
}

// signed makes each derived event list, in its Annotation, the ids of all the events that its rule can read.
func signed(t *rapid.T, s scenario) scenario {
	var document struct {
		EPN map[string]any `json:"epn"`
	}
	decoder := json.NewDecoder(bytes.NewReader(s.source))
	decoder.UseNumber()
	must(t, decoder.Decode(&document))
	for i, r := range (*model.Sealed)(load(t, s.source)).Open().Rules {
		ids, names := []string{"''", "' '"}, r.Logic.Names()
		for _, e := range names.Events {
			if r.Kind.Name != "Aggregate" {
				ids = append(ids, e.Name+".EventId")
			}
		}
		for _, g := range names.Groups {
			if !g.Whole {
				ids = append(ids, g.Name+".EventId")
			}
		}
		for _, d := range document.EPN["epas"].([]any)[i].(object)["derivedEvents"].([]any) {
			d.(object)["expressions"].(object)["Annotation"] = "Concat(" + strings.Join(ids, ", ") + ")"
		}
	}
	network := *s.randomNetwork
	network.source, _ = json.Marshal(document)
	s.randomNetwork = &network
	return s
}

var anID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func TestTheEventsBehindARandomAlertAreItsOwn(t *testing.T) {
	t.Parallel()
	kinds := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		p := &past{trial: newTrial(t, signed(t, shortScenarios.Draw(t, "scenario")))}
		p.changes = pick(p.roll, 0, 0, 0, 11)
		must(t, p.Replay(nil))
		derived, progress := p.last.derived, p.reached
		if len(derived) == 0 || len(derived) > 2000 {
			return
		}
		for _, alert := range some(p.roll, 2, derived...) {
			options := explain.Options{Network: p.model(), Limit: explain.MaxLimit, Shallow: len(derived) > 50}
			p.progress = nil
			tree, err := explain.Alert(p, explain.Lead{ID: idOf(alert)}, options)
			whole := asJSON(t, tree, err)
			equal(t, "the gaps", tree.Gaps, nil)
			p.checkEvidence(tree.Alert, kinds)
			p.progress = progress
			tree, err = explain.Alert(p, explain.Lead{ID: idOf(alert)}, options)
			equal(t, "the narrow replay's tree", asJSON(t, tree, err), whole)
		}
	})
	if t.Log(kinds); len(kinds) < 7 && !fewChecks() {
		t.Error("not every kind of rule was explained")
	}
}

func (p *past) checkEvidence(e *explain.Evidence, kinds map[string]int) {
	var attributes struct{ Annotation string }
	must(p.t, json.Unmarshal(e.Event.Attributes, &attributes))
	d := e.Derivation
	if e.Event.DerivedBy == "" {
		equal(p.t, "the type on the input's line", p.events[e.Event.Line].Name(), e.Event.Type)
	}
	if d == nil {
		return
	}
	kinds[d.EpaType]++
	var listed []string
	for _, behind := range d.Behind {
		p.checkEvidence(behind, kinds)
		if slices.ContainsFunc(behind.Roles, func(role string) bool { return !strings.HasSuffix(role, "the window") && role != "current" }) {
			listed = append(listed, behind.Event.ID)
		}
	}
	read := slices.Compact(slices.Sorted(slices.Values(anID.FindAllString(attributes.Annotation, -1))))
	rule, _ := explain.FindRule(p.model(), d.Agent)
	// An Aggregate's arrays also have the events that it has consumed.
	if d.EpaType == "Aggregate" && slices.ContainsFunc(rule.Operands, func(o agent.Operand) bool { return !o.Reuse }) {
		read = slices.DeleteFunc(read, func(id string) bool { return !slices.Contains(listed, id) })
	}
	equal(p.t, "the events behind "+e.Event.ID+" of "+d.Agent, slices.Sorted(slices.Values(listed)), read)
}
