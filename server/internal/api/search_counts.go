package api

import (
	"cmp"
	"slices"
)

const maxBars = 120

// barSeconds are the lengths of a bar. Each divides the next, so that bars can be joined.
var barSeconds = []int64{1, 5, 15, 30, 60, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 24 * 3600}

// histogram counts events by type and time, in bars that grow so that at most maxBars span them all.
type histogram struct {
	level       int
	first, last int64
	counts      map[barPlace]int64
}

type barPlace struct {
	Time int64  `json:"time"`
	Type string `json:"type"`
}

type bar struct {
	barPlace
	Count int64 `json:"count"`
}

// step is in milliseconds. Past a day it doubles.
func (h *histogram) step() int64 {
	listed := min(h.level, len(barSeconds)-1)
	return barSeconds[listed] * 1000 << (h.level - listed)
}

func (h *histogram) startOf(time int64) int64 {
	step := h.step()
	return time - (time%step+step)%step
}

func (h *histogram) add(eventType string, time int64) {
	if h.counts == nil {
		h.counts, h.first, h.last = map[barPlace]int64{}, time, time
	}
	h.first, h.last = min(h.first, time), max(h.last, time)
	for h.startOf(h.last)-h.startOf(h.first) >= maxBars*h.step() {
		h.level++
		joined := map[barPlace]int64{}
		for place, count := range h.counts {
			joined[barPlace{h.startOf(place.Time), place.Type}] += count
		}
		h.counts = joined
	}
	h.counts[barPlace{h.startOf(time), eventType}]++
}

func (h *histogram) list() []bar {
	bars := make([]bar, 0, len(h.counts))
	for place, count := range h.counts {
		bars = append(bars, bar{place, count})
	}
	slices.SortFunc(bars, func(a, b bar) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Type, b.Type)) })
	return bars
}
