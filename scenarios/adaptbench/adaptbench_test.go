//go:build unix

package main

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestAResultThatNeverCameIsLate(t *testing.T) {
	began := time.Unix(1000, 0).UTC()
	surged := func(timely map[int]int, actions ...int) *outcome {
		o := &outcome{shape: shape{calm: time.Second, rise: 2 * time.Second, plateau: 2 * time.Second, fall: time.Second}, began: began, timely: map[time.Time]int{}}
		for second, count := range timely {
			o.timely[began.Add(time.Duration(second)*time.Second)] = count
		}
		for _, second := range actions {
			o.market.Timeline = append(o.market.Timeline, notice{Time: began.Add(time.Duration(second) * time.Second), Kind: "action"})
		}
		return o
	}
	without, with := surged(map[int]int{2: top, 3: top / 2}), surged(map[int]int{2: top, 3: top, 4: top, 5: top}, 9, 2)
	if f := without.figures(); f.inTime != 0.375 || f.firstLate != 2*time.Second || !report(io.Discard, without, with) {
		t.Errorf("got %+v and %+v", f, with.figures())
	}
	with.fraud.Shed, with.market.Dials = 1, []dial{{"simd", "portable"}}
	var text strings.Builder
	if report(&text, with, with) || strings.Count(text.String(), "MISSED") != 3 {
		t.Error(&text)
	}
}

func TestASmallSurgeRunsThrough(t *testing.T) {
	const brief = 300 * time.Millisecond
	_, with, err := measure(config{shape: shape{calm: brief, rise: brief, plateau: brief, fall: brief, after: brief, base: 20, peak: 200}}, io.Discard)
	if err != nil || len(with.market.Dials) != 3 || len(with.fraud.Dials) != 2 {
		t.Error(with, err)
	}
}
