package backtest

import (
	"math"
	"slices"

	"github.com/portent-cep/portent/internal/event"
)

const (
	second = 1000
	minute = 60 * second
	hour   = 60 * minute
	day    = 24 * hour

	maxBuckets = 100
)

// steps each divide the next. After the last they double.
var steps = []int64{second, 5 * second, 15 * second, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day}

// chart counts in buckets that grow as the times spread out.
type chart struct {
	step        int64
	first, last int64
	// buckets go by their start.
	buckets map[int64]Counts
}

func newChart() chart {
	return chart{step: steps[0], first: math.MaxInt64, last: math.MinInt64, buckets: map[int64]Counts{}}
}

func (c *chart) start(at int64) int64 { return at - (at%c.step+c.step)%c.step }

func (c *chart) add(at int64, counts Counts) {
	c.first, c.last = min(c.first, at), max(c.last, at)
	for c.start(c.last)-c.start(c.first) >= maxBuckets*c.step {
		if i := slices.Index(steps, c.step); 0 <= i && i+1 < len(steps) {
			c.step = steps[i+1]
		} else {
			c.step *= 2
		}
		finer := c.buckets
		c.buckets = map[int64]Counts{}
		for start, counts := range finer {
			c.put(start, counts)
		}
	}
	c.put(at, counts)
}

func (c *chart) put(at int64, counts Counts) {
	counts.add(c.buckets[c.start(at)])
	c.buckets[c.start(at)] = counts
}

func (c *chart) timeline() Timeline {
	timeline := Timeline{Step: c.step, Buckets: []Bucket{}}
	for start := c.start(c.first); start <= c.last; start += c.step {
		timeline.Buckets = append(timeline.Buckets, Bucket{event.FormatDate(start), c.buckets[start]})
	}
	return timeline
}
