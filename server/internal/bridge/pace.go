package bridge

import (
	"bytes"
	"time"

	"github.com/portent-cep/portent/internal/adapter"
)

const (
	// slack is how far a producer may fall behind and still catch up, so that the time of a sync does not add to each gap.
	slack = 100 * time.Millisecond
	// A gap of more than longestGap is a wrong date, and would hold up the file for good.
	longestGap = 366 * 24 * time.Hour
)

// pace spaces the lines of a file. Its zero value lets the first go at once.
type pace struct {
	// sent is when the last line was due, and occurred the last OccurrenceTime, if timed.
	sent     time.Time
	occurred int64
	timed    bool
}

// due passes the lines that are due and returns their length, with the wait for the next.
func (p *pace) due(producer *adapter.Producer, text []byte, now time.Time) (n int, wait time.Duration) {
	if producer.Type == "File" && producer.Delay == 0 {
		return len(text), 0
	}
	newline := "\n"
	if !bytes.Contains(text, []byte(newline)) {
		newline = "\r"
	}
	for line := range bytes.SplitAfterSeq(text, []byte(newline)) {
		if len(bytes.TrimSpace(line)) > 0 {
			next := p.following(producer, line)
			if wait = next.sent.Sub(now); wait > 0 {
				return n, wait
			} else if wait < -slack {
				next.sent = now
			}
			*p = next
		}
		n += len(line)
	}
	return n, 0
}

// following returns the pace after one more line.
func (p *pace) following(producer *adapter.Producer, text []byte) pace {
	next := *p
	next.sent = p.sent.Add(producer.Delay)
	if producer.Type != "Timed" {
		return next
	}
	if line := producer.Inspect(text); line.Timed {
		if gap := line.Time - p.occurred; p.timed && gap > 0 && gap <= longestGap.Milliseconds() {
			next.sent = p.sent.Add(time.Duration(gap) * time.Millisecond)
		}
		next.occurred, next.timed = line.Time, true
	}
	return next
}
