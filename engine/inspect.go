package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/agent"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/trace"
	"github.com/portent-cep/portent/internal/window"
)

func (e insider) Holdings(of *model.Rule, key trace.Key, limit int) (held []trace.Holding, more int) {
	if e.remote != nil {
		return e.remote.holdings(of, key, limit)
	}
	return inspector(e.rules[of.Index]).Holdings(key, e.intake.watermark, limit)
}

// inspector is a rule's copies.
type inspector []*rule

func (copies inspector) Clock() int64 { return copies[0].lane.engine.intake.watermark }

func (copies inspector) Holdings(key trace.Key, now int64, limit int) (held []trace.Holding, more int) {
	if copies[0].Windowless || copies[0].leftOut() {
		return nil, 0
	}
	var entries []string
	for _, s := range copies[0].Keys {
		if text, has := key.Text(s.Name); has {
			entries = append(entries, text)
		}
	}
	var whole window.Key
	if len(entries) == len(copies[0].Keys) {
		whole = window.KeyOf(entries)
	}
	var parts trace.Key
	wanted := func(r *rule, outer, inner window.Key) bool {
		if parts = r.appendKey(parts[:0], outer, inner); !parts.Agrees(key) {
			return false
		}
		more++
		return len(held) < limit
	}
	for _, r := range copies {
		defer func(was int64) { r.env.Now = was }(r.env.Now)
		r.env.Now = now
		r.tracker.Inspect(whole, func(p *window.Partition, s window.Span) {
			if wanted(r, p.Key, p.Inner) {
				held = append(held, r.holding(trace.Window{Key: parts.Clone(), Span: s}, p))
			}
		})
		for _, h := range r.hushesOf(whole) {
			if h.until > now && wanted(r, h.key, h.inner) {
				span := window.Span{Start: h.until - r.Suppress, Until: h.until}
				held = append(held, trace.Holding{Window: trace.Window{Key: parts.Clone(), Span: span}, Suppressed: &r.Derivations[h.derivation]})
			}
		}
	}
	sortHoldings(held)
	return held, more - len(held)
}

func sortHoldings(held []trace.Holding) {
	slices.SortStableFunc(held, func(a, b trace.Holding) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), slices.CompareFunc(a.Key, b.Key, func(p, q trace.Part) int { return strings.Compare(p.Text, q.Text) }))
	})
}

func (r *rule) holding(w trace.Window, p *window.Partition) trace.Holding {
	h := trace.Holding{Window: w, Empty: *p.State == 0, Spent: *p.State == agent.Spent}
	if describer, ok := r.agent.(agent.Describer); ok && !h.Empty && !h.Spent {
		h.State = describer.Describe(*p.State)
	}
	return h
}

// hushesOf returns at least a key's suppressions.
func (r *rule) hushesOf(key window.Key) (found []hush) {
	if key.Mask == 0 || r.Spec.Inner != nil || r.Unsplit != "" && r.Keyed == nil {
		return r.hushed.queue
	}
	for i := range r.derivations {
		this := incident{derivation: i, key: key}
		if until, recent := r.hushed.until[this]; recent {
			found = append(found, hush{this, until})
		}
	}
	return found
}

func (e insider) Progress() trace.Progress {
	in := &e.intake
	return trace.Progress{Started: e.started, Arrived: in.arrived, Numbered: in.numbered, Greatest: in.greatest, Watermark: in.watermark}
}

func (e insider) SkipTo(p trace.Progress, emit func([]*epn.Event) error) error {
	err := e.advance(p.Watermark, emit)
	e.intake.arrived, e.intake.numbered, e.intake.greatest = p.Arrived, p.Numbered, p.Greatest
	return err
}
