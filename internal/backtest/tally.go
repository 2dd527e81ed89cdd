package backtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
)

// tally gathers a Result.
type tally struct {
	Result
	options Options
	byName  map[string]*Rule
	chart   chart
	// bytes is the size of the examples so far.
	bytes int
}

const maxExampleBytes = 8 << 20

func newTally(current, draft *model.Network, options Options) *tally {
	t := &tally{options: options, byName: map[string]*Rule{}, chart: newChart()}
	t.Warnings, t.Rules = []string{}, []*Rule{}
	for _, r := range slices.Concat(draft.Rules, current.Rules) {
		if t.byName[r.Name] == nil {
			t.byName[r.Name] = &Rule{Name: r.Name, Examples: []Example{}, shown: map[string]int{}}
			t.Rules = append(t.Rules, t.byName[r.Name])
		}
	}
	return t
}

func (t *tally) count(a *alert, counts Counts) {
	t.add(counts)
	t.byName[a.rule].add(counts)
	t.chart.add(a.time, counts)
}

// same takes two alerts that are one.
func (t *tally) same(old, fresh *alert) {
	t.byName[old.rule].Before++
	if t.byName[fresh.rule].After++; old.content == fresh.content {
		t.count(fresh, Counts{Unchanged: 1})
		return
	}
	t.count(fresh, Counts{Changed: 1})
	t.show("changed", old, fresh)
}

func (t *tally) moved(old, fresh *alert) {
	r := t.byName[fresh.rule]
	t.Moved, r.Moved, r.Before, r.After = t.Moved+1, r.Moved+1, r.Before+1, r.After+1
	t.count(old, Counts{Removed: 1})
	t.count(fresh, Counts{Added: 1})
	t.show("moved", old, fresh)
}

func (t *tally) alone(a *alert) {
	if a.side == before {
		t.byName[a.rule].Before++
		t.count(a, Counts{Removed: 1})
		t.show("removed", a, nil)
		return
	}
	t.byName[a.rule].After++
	t.count(a, Counts{Added: 1})
	t.show("added", nil, a)
}

func (t *tally) show(kind string, old, fresh *alert) {
	latest := cmp.Or(fresh, old)
	r := t.byName[latest.rule]
	if r.shown[kind]++; r.shown[kind] > t.options.Examples || t.bytes > maxExampleBytes {
		return
	}
	example := Example{Kind: kind, Time: event.FormatDate(latest.time), Before: t.encode(old), After: t.encode(fresh)}
	if old != nil && fresh != nil {
		example.Differences = differences(old.event, fresh.event, example)
	}
	if t.bytes += len(example.Before) + len(example.After); t.bytes > maxExampleBytes {
		t.Warnf("there are no more examples after the first %d MiB", maxExampleBytes>>20)
	}
	r.Examples = append(r.Examples, example)
}

func (t *tally) encode(a *alert) json.RawMessage {
	if a == nil {
		return nil
	}
	e := a.event.Clone()
	for slot, name := range e.Type().Names() {
		if t.options.Masks != nil && t.options.Masks(e.Type().Name, name) {
			e.Set(slot, e.Get(slot).Masked())
		}
	}
	return codec.Marshal(e)
}

// differences compares the events themselves, and takes the values from the example, where they are masked.
func differences(old, fresh *event.Event, shown Example) (found []Difference) {
	var was, is map[string]json.RawMessage
	_, _ = json.Unmarshal(shown.Before, &was), json.Unmarshal(shown.After, &is) // Both are the encoder's.
	value := func(e *event.Event, name string) []byte {
		if slot, has := e.Type().Slot(name); has {
			return appendValue(nil, e.Get(slot))
		}
		return nil
	}
	seen := map[string]bool{"EventId": true}
	for _, name := range slices.Concat(fresh.Type().Names(), old.Type().Names()) {
		if !seen[name] && !bytes.Equal(value(old, name), value(fresh, name)) {
			found = append(found, Difference{name, was[name], is[name]})
		}
		seen[name] = true
	}
	return found
}

func (t *tally) result(first, last int64) *Result {
	if first <= last {
		t.From, t.To = event.FormatDate(first), event.FormatDate(last)
		t.chart.add(first, Counts{})
		t.chart.add(max(first, last-1), Counts{})
	}
	for _, r := range t.Rules {
		slices.SortStableFunc(r.Examples, func(a, b Example) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Time, b.Time)) })
	}
	t.Timeline = t.chart.timeline()
	return &t.Result
}
