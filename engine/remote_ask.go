package engine

import (
	"time"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// These questions have no error to return. After one they find nothing, and the engine's next call fails.

// survey answers Repeats and LastDeadline.
func (r *remote) survey(until int64) (times int64, rule string, deadline int64) {
	deadline = beforeAll
	_ = r.askAll(orderClock, func(w *wire.Writer) { w.Int(until) }, func(_ int, results *wire.Reader) {
		if repeats, name := results.Int(), string(results.Block()); repeats > times {
			times, rule = repeats, name
		}
		deadline = max(deadline, results.Int())
	})
	return times, rule, deadline
}

func (e *Engine) answerSurvey(from *wire.Reader, w *wire.Writer) {
	times, rule := e.Repeats(time.UnixMilli(from.Int()))
	w.Int(times)
	w.Text(rule)
	w.Int(e.lastDeadline())
}

func (r *remote) holdings(of *model.Rule, key trace.Key, limit int) (held []trace.Holding, more int) {
	ask := func(w *wire.Writer) {
		w.Count(of.Index)
		writeKey(w, key)
		w.Count(limit)
	}
	_ = r.askAll(orderHoldings, ask, func(_ int, results *wire.Reader) {
		more += int(results.Uint())
		for n := results.Count(); n > 0 && results.Err == nil; n-- {
			held = append(held, readHolding(results, of))
		}
	})
	sortHoldings(held)
	return held[:min(len(held), limit)], more + max(0, len(held)-limit)
}

func (e *Engine) answerHoldings(from *wire.Reader, w *wire.Writer) {
	of := e.network.Rules[from.Below(len(e.rules))]
	held, more := insider{e}.Holdings(of, readKey(from), int(from.Uint()))
	w.Count(more)
	w.Count(len(held))
	for _, h := range held {
		writeKey(w, h.Key)
		h.Save(w)
		w.Int(h.Start)
		w.Int(h.Until)
		w.Text(h.Interval)
		w.Text(h.State)
		w.Bool(h.Empty)
		w.Bool(h.Spent)
		suppressed := 0
		for i := range of.Derivations {
			if h.Suppressed == &of.Derivations[i] {
				suppressed = i + 1
			}
		}
		w.Count(suppressed)
	}
}

func readHolding(from *wire.Reader, of *model.Rule) (h trace.Holding) {
	h.Key, h.Span = readKey(from), window.Span{Opening: window.LoadOpening(from), Start: from.Int(), Until: from.Int(), Interval: from.Text()}
	h.State, h.Empty, h.Spent = from.Text(), from.Bool(), from.Bool()
	if suppressed := from.Below(len(of.Derivations) + 1); suppressed > 0 {
		h.Suppressed = &of.Derivations[suppressed-1]
	}
	return h
}

func writeKey(w *wire.Writer, key trace.Key) {
	w.Count(len(key))
	for _, part := range key {
		w.Text(part.Name)
		w.Text(part.Text)
	}
}

func readKey(from *wire.Reader) (key trace.Key) {
	for range from.Count() {
		key = append(key, trace.Part{Name: from.Text(), Text: from.Text()})
	}
	return key
}
