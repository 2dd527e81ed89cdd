//go:build unix

package main

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// never stands for a time that did not come.
const never = time.Duration(1 << 62)

// figures sum an outcome up.
type figures struct {
	// inTime is the share of the results, from the start of the rise to the end of the fall, that kept the level.
	inTime float64
	// These count from the start of the rise. firstLate is the end of the first window with a late result.
	firstAction, firstLate, restored time.Duration
	leastComplete                    float64
	fraudShed                        int64
	fraudInTime                      float64
	actions                          int
}

func (o *outcome) figures() figures {
	o.mu.Lock()
	defer o.mu.Unlock()
	f, rises := figures{firstAction: never, firstLate: never, restored: never, leastComplete: 1, fraudShed: o.fraud.Shed}, o.began.Add(o.calm)
	windows := 0
	for end := rises.Truncate(slide).Add(slide).UTC(); end.Before(o.began.Add(o.ends())); end = end.Add(slide) {
		if f.inTime, windows = f.inTime+float64(o.timely[end])/top, windows+1; o.timely[end] < top {
			f.firstLate = min(f.firstLate, end.Sub(rises))
		}
	}
	f.inTime /= float64(max(1, windows))
	for _, n := range slices.Backward(o.market.Timeline) {
		if n.Kind != "action" {
			continue
		}
		if f.firstAction, f.actions = min(f.firstAction, n.Time.Sub(rises)), f.actions+1; o.market.restored() {
			f.restored = max(n.Time.Sub(rises), o.lastMarked-o.calm)
		}
	}
	for _, r := range o.market.Readings {
		f.leastComplete = min(f.leastComplete, r.Completeness)
	}
	for _, took := range o.answers {
		if took <= float64(level.Milliseconds()) {
			f.fraudInTime += 1 / float64(len(o.answers))
		}
	}
	return f
}

func spell(d time.Duration) string {
	if d == never {
		return "never"
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}

// report says whether all targets were met.
func report(w io.Writer, without, with *outcome) (met bool) {
	for _, n := range slices.Backward(with.market.Timeline) {
		fmt.Fprintf(w, "%5s  %s: %s\n", spell(n.Time.Sub(with.began)-with.calm), n.What, n.Why)
	}
	a, b := without.figures(), with.figures()
	percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	fmt.Fprintf(w, "\n| | Without adaptation | With it |\n|---|---|---|\n")
	for _, row := range [][3]any{
		{"Results within " + level.String(), percent(a.inTime), percent(b.inTime)},
		{"First action, and first late result", spell(a.firstAction) + ", " + spell(a.firstLate), spell(b.firstAction) + ", " + spell(b.firstLate)},
		{"Actions", a.actions, b.actions},
		{"Least completeness", percent(a.leastComplete), percent(b.leastComplete)},
		{"Full quality again; the fall ends at " + spell(with.ends()-with.calm), "", spell(b.restored)},
		{"Fraud network: events shed", a.fraudShed, b.fraudShed},
		{"Fraud network: batches within " + level.String(), percent(a.fraudInTime), percent(b.fraudInTime)},
	} {
		fmt.Fprintf(w, "| %v | %v | %v |\n", row[:]...)
	}
	met = true
	for _, target := range []struct {
		what string
		met  bool
	}{
		{"without adaptation most results are late", a.inTime < 0.5},
		{"with it 95% are in time", b.inTime >= 0.95},
		{"the first action comes before the first late result", b.firstAction < min(a.firstLate, b.firstLate)},
		{"the higher priority sheds nothing", b.fraudShed == 0},
		{"full quality returns", b.restored != never},
	} {
		if !target.met {
			met = false
			fmt.Fprintln(w, "MISSED:", target.what)
		}
	}
	return met
}
