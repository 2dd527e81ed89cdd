package desk

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/store"
)

// Quality says what has come of one pattern's alerts.
type Quality struct {
	Pattern string `json:"pattern"`
	// Took is the mean time from the opening of a case to its verdict, in milliseconds, if any has one.
	Took *int64 `json:"took,omitempty"`
	// Thresholds has what would have been left of it by each least certainty. The first, 0, is what happened.
	Thresholds []Threshold `json:"thresholds"`
}

// Threshold has the alerts of at least a certainty, the cases with such an alert, and the pattern's amounts in those cases.
type Threshold struct {
	Certainty float64 `json:"certainty"`
	Alerts    Split   `json:"alerts"`
	Cases     Split   `json:"cases"`
	Amount    Split   `json:"amount"`
}

// Split divides a figure by the state of the cases.
type Split struct {
	Open    float64 `json:"open"`
	Fraud   float64 `json:"fraud"`
	Genuine float64 `json:"genuine"`
}

func (s *Split) add(state string, x float64) {
	part := &s.Open
	switch state {
	case store.CaseFraud:
		part = &s.Fraud
	case store.CaseGenuine:
		part = &s.Genuine
	}
	*part = tidy(*part + x)
}

// mean is nil if no case is closed.
func (s *Split) mean(took float64) *int64 {
	if s.Fraud+s.Genuine == 0 {
		return nil
	}
	return new(int64(took / (s.Fraud + s.Genuine)))
}

// Qualities has the patterns of the rules, and then any that they once had, over the cases opened since a time.
func (d *Desk) Qualities(ctx context.Context, settings *model.Cases, since time.Time) ([]Quality, error) {
	var bands []store.Band
	err := d.store.Read(ctx, func(r store.DeskReader) (err error) {
		bands, err = r.Bands(ctx, since.UnixMilli())
		return err
	})
	patterns := mapped(settings.Detections, func(p model.Detection) string { return p.Name })
	for _, b := range bands {
		if !slices.Contains(patterns, b.Pattern) {
			patterns = append(patterns, b.Pattern)
		}
	}
	return mapped(patterns, func(pattern string) Quality { return qualityOf(pattern, bands) }), err
}

func qualityOf(pattern string, bands []store.Band) Quality {
	q, took := Quality{Pattern: pattern, Thresholds: make([]Threshold, store.Bands+1)}, 0.0
	for i := range q.Thresholds {
		q.Thresholds[i].Certainty = float64(i) / store.Bands
	}
	for _, b := range bands {
		if b.Pattern != pattern {
			continue
		}
		took += b.Took
		for i := range b.Band + 1 {
			t := &q.Thresholds[i]
			t.Alerts.add(b.State, float64(b.Alerts))
			t.Cases.add(b.State, float64(b.Cases))
			t.Amount.add(b.State, b.Amount)
		}
	}
	q.Took = q.Thresholds[0].Cases.mean(took)
	return q
}

// Overview is for a supervisor. It has all open cases, and those that were closed within a period.
type Overview struct {
	All Load `json:"all"`
	// States has the open cases by state, and Ages by how long they have waited.
	States    map[string]int64 `json:"states"`
	Ages      []Age            `json:"ages"`
	Analysts  []Analyst        `json:"analysts"`
	Countries []Country        `json:"countries"`
	Hours     []Hour           `json:"hours"`
	// Totalled is when the latest totals arrived.
	Totalled string `json:"totalled,omitempty"`
}

// Load sums up some cases. Oldest is when the oldest open one was opened, and Took as in a Quality.
type Load struct {
	Cases  Split  `json:"cases"`
	Amount Split  `json:"amount"`
	Oldest string `json:"oldest,omitempty"`
	Took   *int64 `json:"took,omitempty"`
	took   float64
}

func (l *Load) add(t store.Tally) {
	l.Cases.add(t.State, float64(t.Cases))
	l.Amount.add(t.State, t.Amount)
	l.took += t.Took
	l.Took = l.Cases.mean(l.took)
	if opened := event.FormatDate(t.Oldest); slices.Contains(store.OpenStates, t.State) && (l.Oldest == "" || opened < l.Oldest) {
		l.Oldest = opened
	}
}

// Age has the open cases that have waited at least so many milliseconds, and less than the next one's.
type Age struct {
	AtLeast int64   `json:"atLeast"`
	Cases   int64   `json:"cases"`
	Amount  float64 `json:"amount"`
}

// Analyst has the cases that one owns or closed.
type Analyst struct {
	Name string `json:"name"`
	Load
}

// Traffic is what the totals say.
type Traffic struct {
	Events int64   `json:"events"`
	Volume float64 `json:"volume"`
}

// Country has its traffic, if there are totals, and the cases whose last contributing evidence is from there.
type Country struct {
	Country string   `json:"country"`
	Traffic *Traffic `json:"traffic,omitempty"`
	Load
}

// Hour has the traffic of all countries, from an event time.
type Hour struct {
	Start string `json:"start"`
	Traffic
}

var ages = []time.Duration{0, 5 * time.Minute, 15 * time.Minute, time.Hour, 4 * time.Hour, 24 * time.Hour, 72 * time.Hour}

// Overview counts the period back from now for cases, and from the latest totals for those.
func (d *Desk) Overview(ctx context.Context, now time.Time, period time.Duration) (Overview, error) {
	o := Overview{States: map[string]int64{store.CaseNew: 0, store.CaseClaimed: 0, store.CaseEscalated: 0}, Analysts: []Analyst{}}
	err := d.store.Read(ctx, func(r store.DeskReader) error {
		since := now.Add(-period).UnixMilli()
		owners, err := r.ByOwner(ctx, since)
		if err != nil {
			return err
		}
		for _, t := range owners {
			o.addOwner(t)
		}
		if err := o.readCountries(ctx, r, since, period); err != nil {
			return err
		}
		o.Ages = mapped(ages, func(age time.Duration) Age { return Age{AtLeast: age.Milliseconds()} })
		waiting, err := r.ByAge(ctx, mapped(ages[1:], func(age time.Duration) int64 { return now.Add(-age).UnixMilli() }))
		for _, t := range waiting {
			i, _ := strconv.Atoi(t.Of)
			o.Ages[i].Cases, o.Ages[i].Amount = o.Ages[i].Cases+t.Cases, tidy(o.Ages[i].Amount+t.Amount)
		}
		return err
	})
	return o, err
}

// addOwner takes tallies in the order of their owners.
func (o *Overview) addOwner(t store.Tally) {
	o.All.add(t)
	if _, open := o.States[t.State]; open {
		o.States[t.State] += t.Cases
	}
	if t.Of == "" {
		return
	}
	if n := len(o.Analysts); n == 0 || o.Analysts[n-1].Name != t.Of {
		o.Analysts = append(o.Analysts, Analyst{Name: t.Of})
	}
	o.Analysts[len(o.Analysts)-1].add(t)
}

func (o *Overview) readCountries(ctx context.Context, r store.DeskReader, since int64, period time.Duration) error {
	countries, hours, err := r.Totals(ctx, period.Milliseconds())
	if err != nil {
		return err
	}
	o.Hours = mapped(hours, func(t store.Total) Hour { return Hour{event.FormatDate(t.Hour), Traffic{t.Events, tidy(t.Amount)}} })
	o.Countries = mapped(countries, func(t store.Total) Country {
		o.Totalled = max(o.Totalled, event.FormatDate(t.Received))
		return Country{Country: t.Country, Traffic: &Traffic{t.Events, tidy(t.Amount)}}
	})
	flagged, err := r.ByCountry(ctx, since)
	for _, t := range flagged {
		i := slices.IndexFunc(o.Countries, func(c Country) bool { return c.Country == t.Of })
		if i < 0 {
			i, o.Countries = len(o.Countries), append(o.Countries, Country{Country: t.Of})
		}
		o.Countries[i].add(t)
	}
	return err
}
