package live

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/portent-cep/portent/internal/source"
)

// TopicSource is the source of the batches that come from topics.
const TopicSource = "kafka"

// Offsets say how far a network has read its topics. Only its deletion drops them.
type Offsets struct {
	// Serial counts the batches.
	Serial uint64 `json:"serial"`
	// Topics never changes.
	Topics map[string]TopicOffsets `json:"topics"`
}

// TopicOffsets has the next offset to read of each partition. ID tells the topic from an earlier one of its name.
type TopicOffsets struct {
	ID   string  `json:"id,omitempty"`
	Next []int64 `json:"next"`
}

// ErrOutOfTurn refuses a batch of Consume that is repeated, or that may follow one which took no effect.
var ErrOutOfTurn = errors.New("the records do not follow on from the last that were applied")

// Offsets returns those of the last Consume that took effect, also after a restart.
func (n *Network) Offsets() Offsets { return n.view.Load().Offsets }

// Consuming is a batch on its way through the journal and the engine.
type Consuming struct {
	network *Network
	request *request
	// run is the network's when the first batch of the chain was queued.
	run  uint64
	idle func()
}

// Consume queues the body of a source.RecordWriter, which brings the topics to next. Its Serial must be one past that of
// Offsets, or of the batch that it follows, without which it takes no effect. The caller must Wait for each batch. Only
// one takes effect for each Serial, so after any error it can wait for the rest and go on from Offsets.
func (n *Network) Consume(ctx context.Context, body []byte, next Offsets, follows *Consuming) *Consuming {
	r := newRequest(&entry{Kind: kindEvents, Actor: TopicSource, Input: input{File: source.TopicRecords}, Offsets: next, body: body})
	v := n.view.Load()
	c := &Consuming{network: n, request: r, run: v.Run.Entry, idle: n.Busy()}
	if follows != nil {
		c.run, r.Run, r.follows = follows.run, follows.run, follows.request
	}
	err := v.unavailable()
	if err == nil {
		err = n.feed.waitForRoom(ctx)
	}
	if err == nil {
		// The journal needs only the bytes, so it is written meanwhile.
		decoded, copied := make(chan *preparation, 1), *r.entry
		go func() { decoded <- n.gauges.noteOffer(decode(&copied, v.rules)) }()
		r.preparing = decoded
		err = n.enqueue(ctx, r)
	}
	if err != nil {
		n.refuse(r, err)
	}
	return c
}

// Wait returns when the batch is on disk and applied.
func (c *Consuming) Wait(ctx context.Context) (Receipt, error) {
	defer c.idle()
	out, err := c.request.wait(ctx)
	if err != nil {
		c.network.ticker.interrupt()
		return Receipt{}, err
	}
	return out.receipt, nil
}

// Latest returns the stream's clock, against which an event is far ahead.
func (n *Network) Latest() (at int64, ok bool) {
	latest := n.view.Load().Latest
	return latest.Time, latest.Set
}

// IsFarAhead reports whether an event is set aside for its time. All are in milliseconds.
func IsFarAhead(at, wall, latest int64) bool { return at > max(wall, latest)+farAhead }

// CaughtUp says that every record that the topics had at some wall time has been consumed.
// For a network that has topics, no later time counts as idle.
func (n *Network) CaughtUp(asOf time.Time) {
	n.ticker.mu.Lock()
	defer n.ticker.mu.Unlock()
	n.ticker.caughtUp = asOf
	nudge(n.ticker.wake)
}

// Interrupted says that the topics were out of reach until now, perhaps for their producers too. The idle time starts again.
func (n *Network) Interrupted() { n.ticker.interrupt() }

// follow takes over a batch's offsets, if it has any. That comes before its events, which must not be read again should they fail the network.
func (m *machine) follow(e *entry) error {
	// Between two runs, the batch before may have been refused.
	if e.Offsets.Serial > m.Offsets.Serial && (e.Run == 0 || e.Run == m.Run.Entry) {
		m.Offsets = e.Offsets
	} else if e.Offsets.Serial != 0 {
		return ErrOutOfTurn
	}
	return nil
}

// MaxRecords bounds a batch for Consume, so that each of its problems is kept.
const MaxRecords = maxKeptProblems

// locate says where in its topic each problem lies.
func (b *batch) locate() {
	for i := range b.problems {
		p := &b.problems[i]
		origin := b.Origins[p.Index]
		if p.Kind != Late || b.rejectsLate {
			b.letters = append(b.letters, DeadLetter{origin, p.Kind, p.Reason, bytes.Clone(p.text)})
		}
		p.Reason = origin.String() + ": " + p.Reason
	}
}
