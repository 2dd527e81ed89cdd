package engine_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/warm"
	"github.com/portent-cep/portent/internal/wire"
)

func checked(network *epn.Network) *model.Network { return (*model.Sealed)(network).Open() }

// partOf has the named rules of a network.
func partOf(network *epn.Network, names ...string) warm.Part {
	rules := slices.DeleteFunc(slices.Clone(checked(network).Rules), func(r *model.Rule) bool { return !slices.Contains(names, r.Name) })
	return warm.Part{Network: checked(network), Rules: rules}
}

// player takes an engine through a scenario's steps, in batches of any size.
type player struct {
	rig
	scenario
	dice dice
	// understudy, if set, gets the events as next reads them.
	understudy warm.Understudy
	next       *epn.Network
}

var errExplosion = errors.New("the network's work explodes")

func (p *player) emit(derived []*epn.Event) error {
	if p.derived = append(p.derived, derived...); len(p.derived) > 20_000 {
		return errExplosion
	}
	return nil
}

func (p *player) options() engine.Options {
	limits := engine.Limits{WaitingEvents: 30, Combinations: 100, WindowsPerKey: 30, FeedbackDepth: 8, FeedbackEvents: 20}
	return engine.Options{Shards: pick(p.dice, 1, 2, 3), Limits: limits}
}

func (p *player) check(err error) {
	if errors.Is(err, errExplosion) {
		p.t.(*rapid.T).Skip(err)
	}
	must(p.t, err)
}

func (p *player) play(from, to int) {
	for from < to {
		var texts []string
		for _, s := range p.steps[from:min(to, from+pick(p.dice, 1, 3, 40, 1000))] {
			if s.event == "" {
				break
			}
			texts = append(texts, s.event)
		}
		switch s := p.steps[from]; {
		case texts != nil:
			p.apply(texts)
		case s.flush:
			p.check(p.Flush(p.emit))
		default:
			p.check(p.AdvanceTo(time.UnixMilli(s.at), p.emit))
		}
		from += max(1, len(texts))
	}
}

func (p *player) apply(texts []string) {
	if p.understudy != nil {
		lent, reclaim := lend((&rig{t: p.t, network: p.next}).parse(texts...))
		defer reclaim()
		p.understudy.Reread(plainEvents(lent))
	}
	_, err := p.Apply(p.rig.parse(texts...), p.emit)
	p.check(err)
}

func plainEvents(events []*epn.Event) (plain []*event.Event) {
	for _, e := range events {
		plain = append(plain, (*event.Event)(e))
	}
	return plain
}

func (p *player) change(network *epn.Network, states warm.States) {
	var err error
	p.Engine, err = p.Change(network, goingOnFrom(states, p.options()), p.emit)
	p.network = network
	p.check(err)
}

func (p *player) restore(network *epn.Network, snapshot []byte) {
	var err error
	p.Engine, err = engine.Restore(network, snapshot, p.options())
	p.network, p.derived = network, nil
	must(p.t, err)
}

// promoted rewrites an oracle's snapshot as one of the edit, in which the muted rules stand for their namesakes.
func promoted(snapshot []byte, oracle, edit *epn.Network) []byte {
	body := unsealed(snapshot)
	r := &wire.Reader{Bytes: body}
	_, _, _, _, _, _ = r.Uint(), r.Bool(), r.Int(), r.Int(), r.Uint(), r.Uint()
	for range r.Count() {
		_, _ = r.Uint(), r.Event(checked(oracle).Types.Lookup)
	}
	w := wire.Writer{Bytes: slices.Clone(body[:len(body)-len(r.Bytes)])}
	sections := map[string][]byte{}
	for range r.Count() {
		name, _ := r.Text(), r.Block()
		sections[name] = r.Block()
	}
	w.Count(len(checked(edit).Rules))
	for _, rule := range checked(edit).Rules {
		section, renewed := sections[rule.Name+nextSuffix]
		if !renewed {
			section = sections[rule.Name]
		}
		w.Text(rule.Name)
		w.Block(rule.Meaning[:])
		w.Block(section)
	}
	return sealed(append(w.Bytes, r.Bytes...))
}

// The oracle knows nothing of understudies. It gets the new rules, muted, by a plain Change at the catch-up point.
func TestRandomWarmEditsGiveWhatTheRulesWouldHaveHadTheyRunAllAlong(t *testing.T) {
	t.Parallel()
	checks, mattered := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		s := shortScenarios.Draw(t, "scenario")
		if i := slices.IndexFunc(s.steps, func(s step) bool { return s.event != "" }); i >= 0 && !strings.Contains(s.steps[i].event, "@") {
			t.Skip("the stream would begin in 1970")
		}
		edit, roll := newRandomEdit(s.randomNetwork, rapidDice(t)), seededDice(s.seed)
		first, second, edited := load(t, edit.versions[0]), load(t, edit.versions[1]), load(t, edit.versions[2])
		for _, pair := range model.Successions(checked(second).Rules, checked(edited).Rules) {
			if pair.Unchanged() && slices.Contains(edit.renewed, pair.Name()) {
				t.Skip("the dice gave the same rule again")
			}
		}
		points := []int{roll(len(s.steps)) / pick(roll, 2, 4, 1000), roll(len(s.steps)), roll(len(s.steps))}
		slices.Sort(points)
		begin, between, takeOver := points[0], points[1], points[2]
		t.Logf("caught up from step %d, changed at %d, edited at %d:\n%s", begin, between, takeOver, bytes.Join(edit.versions[:], []byte("\n\n")))

		newPlayer := func() *player { return &player{rig: rig{t: t, network: first}, scenario: s, dice: roll} }
		live, shadow, oracle, cold := newPlayer(), newPlayer(), newPlayer(), newPlayer()
		live.Engine = engine.New(first, live.options())
		live.play(0, begin)
		shadow.restore(first, live.Snapshot())
		oracle.restore(first, live.Snapshot())
		shadow.understudy, shadow.next = backstage.Of(shadow).Understudy(partOf(edited, edit.renewed...)), edited
		oracle.change(load(t, edit.oracles[0]), nil)
		for p, version := range []*epn.Network{second, second, load(t, edit.oracles[1])} {
			p := []*player{live, shadow, oracle}[p]
			p.play(begin, between)
			p.change(version, nil)
			p.play(between, takeOver)
		}
		states, err := shadow.understudy.States()
		must(t, err)

		cold.restore(second, live.Snapshot())
		cold.change(edited, nil)
		live.derived = nil
		live.change(edited, states)
		oracle.restore(edited, promoted(oracle.Snapshot(), oracle.network, edited))
		for _, p := range []*player{live, oracle, cold} {
			p.play(takeOver, len(s.steps))
		}
		want := oracle.takeWithIDs()
		equal(t, "what is derived after the edit", live.takeWithIDs(), want)
		if checks++; !slices.Equal(cold.takeWithIDs(), want) {
			mattered++
		}
	})
	if t.Logf("the catch-up mattered in %d of %d", mattered, checks); mattered < checks/5 && !fewChecks() {
		t.Error("it mattered in too few")
	}
}

func goingOnFrom(states warm.States, options engine.Options) engine.Options {
	options.Backstage.States = states
	return options
}
