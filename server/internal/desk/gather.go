package desk

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/portent-cep/portent/server/internal/store"
)

const (
	// leadIn is how much evidence a new case copies from before the first that contributed.
	leadIn = 20
	// A case that has maxContext exhibits takes only contributing ones, up to maxExhibits.
	maxContext  = 200
	maxExhibits = 500
	// maxSearched is how many of a subject's latest events are searched for those that a detection names.
	maxSearched = 2000
)

// file is a subject's open case while a transaction adds to it.
type file struct {
	store.Case
	// earlier is the number of the subject's last closed case, or 0.
	earlier    int64
	detections []*detection
	// pool has the case's exhibits and the evidence that could join them, in the order of arrival.
	pool []candidate
	// counted has what is in the amount, of a pattern or of the case. judged has what was in the earlier case's.
	counted map[share]bool
	judged  map[identity]bool
}

type candidate struct {
	store.Exhibit
	kept, changed bool
}

// identity makes one of evidence that was sent twice.
type identity struct {
	id    string
	place int64
}

func identify(e *store.Exhibit) identity {
	if e.ID != "" {
		return identity{id: e.ID}
	}
	return identity{place: e.Place}
}

// share has no pattern for the case as a whole.
type share struct {
	identity
	pattern string
}

// gather puts detections and new evidence into their cases.
func (f *follower) gather(ctx context.Context, w *store.DeskWriter, found *findings) error {
	files, err := f.openFiles(ctx, w, found)
	if err != nil {
		return err
	}
	var cases []store.Case
	var detections []store.Detection
	var exhibits []store.Exhibit
	for _, c := range files {
		who := subject([]byte(c.Subject))
		if c.Number == 0 && len(c.detections) == 0 {
			delete(f.watched, who)
			continue
		}
		if c.Number == 0 {
			f.progress.LastCase++
			c.Number, c.State, c.Version, c.Opened = f.progress.LastCase, store.CaseNew, 1, c.detections[0].Received
			if f.network.Rules().OnEventClock() {
				c.Opened = c.detections[0].Occurred
			}
			c.Detected = math.MinInt64
		}
		if len(c.detections) > 0 {
			c.offer(f.recent.of(who, 0, maxSearched))
			detections = c.addDetections(detections)
		} else {
			c.offer(f.recent.of(who, c.Copied, maxSearched))
		}
		exhibits = c.addContext(exhibits)
		cases = append(cases, c.Case)
		if f.watched[who] = true; c.Exhibits >= maxContext {
			delete(f.watched, who)
		}
	}
	if err := w.PutCases(ctx, cases...); err != nil {
		return err
	}
	if err := w.AddDetections(ctx, detections); err != nil {
		return err
	}
	return w.PutExhibits(ctx, exhibits)
}

// openFiles returns one for each subject, in the order of their first detections. That of a subject without an open case has no number.
func (f *follower) openFiles(ctx context.Context, w *store.DeskWriter, found *findings) (files []*file, err error) {
	bySubject := map[string]*file{}
	var subjects []string
	fileOf := func(s string) *file {
		if bySubject[s] == nil {
			bySubject[s] = &file{Case: store.Case{Subject: s}, counted: map[share]bool{}, judged: map[identity]bool{}}
			files, subjects = append(files, bySubject[s]), append(subjects, s)
		}
		return bySubject[s]
	}
	for i := range found.detections {
		c := fileOf(found.detections[i].subject.String())
		c.detections = append(c.detections, &found.detections[i])
	}
	for _, s := range found.touched {
		fileOf(s.String())
	}
	cases, err := w.CasesOf(ctx, subjects)
	if err != nil {
		return nil, err
	}
	byNumber := map[int64]*file{}
	var numbers []int64
	for _, stored := range cases {
		c := bySubject[stored.Subject]
		if stored.IsOpen() {
			c.Case = stored
		} else {
			c.earlier = stored.Number
		}
		if len(c.detections) > 0 {
			byNumber[stored.Number], numbers = c, append(numbers, stored.Number)
		}
	}
	exhibits, err := w.Exhibits(ctx, numbers...)
	for _, e := range exhibits {
		byNumber[e.Case].load(e)
	}
	return files, err
}

func (c *file) load(e store.Exhibit) {
	if e.Case != c.earlier {
		c.pool = append(c.pool, candidate{Exhibit: e, kept: true})
	}
	for _, pattern := range e.Patterns {
		if id := identify(&e); e.Case == c.earlier {
			c.judged[id] = true
		} else {
			c.counted[share{id, pattern}], c.counted[share{identity: id}] = true, true
		}
	}
}

// offer adds to the pool what it lacks.
func (c *file) offer(evidence []store.Exhibit) {
	for _, e := range evidence {
		e.Case = c.Number
		c.pool = append(c.pool, candidate{Exhibit: e})
	}
	slices.SortStableFunc(c.pool, func(a, b candidate) int { return cmp.Compare(a.Place, b.Place) })
	c.pool = slices.CompactFunc(c.pool, func(a, b candidate) bool { return a.Place == b.Place })
}

func (c *file) addDetections(rows []store.Detection) []store.Detection {
	byID := map[string][]*candidate{}
	for i := range c.pool {
		byID[c.pool[i].ID] = append(byID[c.pool[i].ID], &c.pool[i])
	}
	for _, d := range c.detections {
		row := store.Detection{Case: c.Number, Cursor: d.Cursor, Pattern: d.Type, Occurred: d.Occurred, Certainty: d.certainty}
		for _, e := range d.pick(byID) {
			if !e.kept && c.Exhibits >= maxExhibits {
				continue
			}
			if c.keep(e); !slices.Contains(e.Patterns, d.Type) {
				e.Patterns, e.changed = append(e.Patterns, d.Type), true
			}
			row.Added += c.count(e, d.Type)
			c.Amount = tidy(c.Amount + c.count(e, ""))
			c.Country, d.body.Places = e.Country, append(d.body.Places, e.Place)
		}
		c.Label, c.Alerts, c.Certainty, c.Detected = d.label, c.Alerts+1, max(c.Certainty, d.certainty), max(c.Detected, d.Occurred)
		if !slices.Contains(c.Patterns, d.Type) {
			c.Patterns = append(c.Patterns, d.Type)
		}
		row.Body = mustJSON(d.body)
		rows = append(rows, row)
	}
	return rows
}

// pick finds the evidence that a detection names, in its order. Where several events share
// an id, as do those that have none, it takes the latest that is not after the detection.
func (d *detection) pick(byID map[string][]*candidate) (picked []*candidate) {
	left := map[string][]*candidate{}
	for _, id := range slices.Backward(d.ids) {
		alike, seen := left[id]
		if !seen {
			for alike = byID[id]; len(alike) > 1 && alike[len(alike)-1].Occurred > d.Occurred; {
				alike = alike[:len(alike)-1]
			}
		}
		if n := len(alike); n > 0 {
			picked, alike = append(picked, alike[n-1]), alike[:n-1]
		}
		left[id] = alike
	}
	slices.Reverse(picked)
	return picked
}

func (c *file) keep(e *candidate) {
	if !e.kept {
		e.kept, e.changed = true, true
		c.Exhibits++
	}
}

// count returns an exhibit's amount the first time, and then 0. A refund puts nothing at risk.
func (c *file) count(e *candidate, pattern string) float64 {
	s := share{identify(&e.Exhibit), pattern}
	if c.counted[s] || c.judged[s.identity] || e.Amount == nil {
		return 0
	}
	c.counted[s] = true
	return max(*e.Amount, 0)
}

// addContext keeps what the case has not been offered before, and appends all exhibits that have changed.
func (c *file) addContext(rows []store.Exhibit) []store.Exhibit {
	start := 0
	if c.Copied == 0 {
		if start = slices.IndexFunc(c.pool, func(e candidate) bool { return e.kept }); start < 0 {
			start = len(c.pool)
		}
		start -= leadIn
	}
	for i := range c.pool {
		e := &c.pool[i]
		if i >= start && e.Place > c.Copied && c.Exhibits < maxContext {
			c.keep(e)
		}
		if c.Copied = max(c.Copied, e.Place); e.changed {
			rows = append(rows, e.Exhibit)
		}
	}
	return rows
}

// tidy takes the noise of binary fractions off a sum.
func tidy(sum float64) float64 { return math.Round(sum*1e6) / 1e6 }
