package kafka

import (
	"container/heap"
	"math"
	"time"

	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/live"
)

// partition is what has been fetched of one, and not yet consumed.
type partition struct {
	// topic is an index among the network's inputs, which are in order of name.
	topic  int
	number int32
	// records are the committed ones before the offset next, and bytes is their size.
	records []client.Record
	bytes   int
	next    int64
	// end is where the log ended when that was last asked. drained is set if this round's fetch got there.
	end     int64
	drained bool
	// time is that of the first record, during a merge.
	time int64
}

// reached returns the offset before which all has been consumed.
func (p *partition) reached() int64 {
	if len(p.records) > 0 {
		return p.records[0].Offset
	}
	return p.next
}

// mayHide reports whether the partition's next record is unknown, and so might be the earliest.
func (p *partition) mayHide() bool { return len(p.records) == 0 && !p.drained }

// heads is a heap of partitions by their first records.
type heads []*partition

func (h heads) Len() int      { return len(h) }
func (h heads) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *heads) Push(p any)   { *h = append(*h, p.(*partition)) }

func (h *heads) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (h heads) Less(i, j int) bool {
	a, b := h[i], h[j]
	if a.time != b.time {
		return a.time < b.time
	}
	return a.topic < b.topic || a.topic == b.topic && a.number < b.number
}

// atOnce is the time of a record that moves no clock. It directly follows the one before it in its partition.
const atOnce = math.MinInt64

// merger puts partitions in one order: the next record is the first of the partition whose first is earliest.
type merger struct {
	// readers has one for each topic, or none on the arrival clock, where a record's timestamp is its time.
	readers []*source.TopicReader
	// latest is the stream's clock, if it is started.
	latest  int64
	started bool
	wall    int64
	// While behind is set, batches that are yet to be applied may move the stream's clock. A merge that depends on that is stuck.
	behind, stuck bool
}

// follow prepares a merge. Settled says that the network has applied every batch so far.
func (m *merger) follow(n *live.Network, settled bool) {
	m.latest, m.started = n.Latest()
	m.behind, m.stuck = !settled, false
}

const batchBytes = 1 << 20

// merge moves records to a batch until that is full, or the next is not known.
func (m *merger) merge(partitions []*partition, batch *source.RecordWriter) {
	var order heads
	for _, p := range partitions {
		if p.mayHide() {
			return
		}
		if len(p.records) > 0 {
			order = append(order, p)
		}
	}
	m.wall = time.Now().UnixMilli()
	for i := 0; len(order) > 1 && i < len(order); i++ {
		order[i].time = m.timeOf(order[i])
	}
	heap.Init(&order)
	for len(order) > 0 && !m.stuck && batch.Count < live.MaxRecords && len(batch.Body) < batchBytes {
		p := order[0]
		first := p.records[0]
		batch.Add(p.topic, p.number, first.Offset, first.Value)
		p.records[0] = client.Record{}
		p.records, p.bytes = p.records[1:], p.bytes-sizeOf(first)
		starts := false
		if len(order) > 1 && p.time != atOnce {
			m.latest, starts, m.started = max(m.latest, p.time), !m.started, true
		}
		switch {
		case p.mayHide():
			return
		case starts:
			// The other partitions' first records may now prove to be far ahead.
			m.merge(partitions, batch)
			return
		case len(p.records) == 0:
			heap.Pop(&order)
		case len(order) > 1:
			p.time = m.timeOf(p)
			heap.Fix(&order, 0)
		}
	}
}

func (m *merger) timeOf(p *partition) int64 {
	if m.readers == nil {
		return p.records[0].Timestamp
	}
	reader := m.readers[p.topic]
	defer reader.Reset()
	e, err := reader.Read(p.records[0].Value)
	if err != nil {
		return atOnce
	}
	at, timed := e.Time()
	farAhead := timed && m.started && live.IsFarAhead(at, m.wall, m.latest)
	m.stuck = m.stuck || m.behind && (farAhead || !m.started)
	if !timed || farAhead {
		return atOnce
	}
	return at
}

// sizeOf counts a record's overhead, so that empty ones are bounded too.
func sizeOf(r client.Record) int { return len(r.Value) + 64 }
