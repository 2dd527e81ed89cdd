package engine

import (
	"slices"
	"time"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// mirror is set in a lane that stands for a worker's. After a round the lane has the
// derived events, the faults and the openers that it would have had by itself.
type mirror struct {
	// number is that of the lane's unit, in the order of the plan.
	number int
	// keys and parts are as last reported.
	keys, parts int

	book stepBook
	// message is the lane's order in this round, and then its result.
	message []byte
	damaged bool
}

// joinCluster says where a new lane's work is done. What keeps nothing stays with the
// engine that orders the events, and what cannot be split goes to the first partition.
func (l *lane) joinCluster(unit int) {
	switch e, spread := l.engine, l.unit.Spread; {
	case e.remote != nil && spread != plan.ByPosition:
		l.mirror, l.elsewhere = &mirror{number: unit}, true
	case e.share.Of > 0:
		l.elsewhere = spread == plan.ByPosition || spread == plan.OneShard && e.share.Index > 0
		l.stamps.shared = spread == plan.ByKey && e.share.Of > 1
	}
}

// owns reports whether a key's state belongs in this process.
func (l *lane) owns(key window.Key) bool {
	share := l.engine.share
	return share.Of <= 1 || l.unit.Spread != plan.ByKey || shardAmong(key.Hash(), share.Of) == share.Index
}

// run has the workers run a level's mirrors, while the engine has routed for them.
func (r *remote) run(lanes []*lane, until int64, workers int) error {
	var asked []*lane
	for _, l := range lanes {
		hasMail := func(sender *lane) bool { return len(sender.outboxes[l.shard]) > 0 }
		if l.mirror != nil && (l.due <= until || slices.ContainsFunc(l.unit.lanes, hasMail)) {
			asked = append(asked, l)
		}
	}
	err := inParallel(workers, lanes, func(l *lane) {
		if l.mirror == nil {
			l.run(until)
		} else if slices.Contains(asked, l) {
			l.writeRun(until)
		}
	})
	if err != nil {
		return err
	}
	byPartition := make([][]*lane, len(r.orders))
	for _, l := range asked {
		r.order(l.shard, orderRun).Block(l.mirror.message)
		byPartition[l.shard] = append(byPartition[l.shard], l)
	}
	err = r.call(func(partition int) bool { return byPartition[partition] != nil }, func(partition int, results *wire.Reader) {
		for _, l := range byPartition[partition] {
			l.mirror.message = results.Block()
		}
	})
	if err == nil {
		err = inParallel(workers, asked, (*lane).readResult)
	}
	if i := slices.IndexFunc(asked, func(l *lane) bool { return l.mirror.damaged }); err == nil && i >= 0 {
		err = damagedAnswer(asked[i].shard)
	}
	return err
}

func (l *lane) writeRun(until int64) {
	m, w := l.mirror, &wire.Writer{}
	w.Count(m.number)
	w.Int(until)
	m.book.reset()
	for _, sender := range l.unit.lanes {
		for _, d := range sender.outboxes[l.shard] {
			m.book.writeEvent(w, d.step)
		}
	}
	m.message = w.Bytes
}

// answerRun is the worker's side of writeRun and readResult.
func (l *lane) answerRun(from *wire.Reader, book *stepBook, w *wire.Writer) {
	until := from.Int()
	book.reset()
	var stream []*step
	for len(from.Bytes) > 0 {
		stream = append(stream, book.readEvent(from, l))
	}
	if from.Err != nil {
		return
	}
	l.route(stream)
	l.run(until)
	l.endHushes(l.now)
	w.Count(l.fired)
	w.Count(len(l.derived))
	for _, s := range l.derived {
		book.writeEvent(w, s)
	}
	w.Count(len(l.stamps.openers))
	for _, s := range l.stamps.openers {
		book.write(w, s)
	}
	w.Count(len(l.faults))
	for _, f := range l.faults {
		w.Count(slices.Index(l.rules, f.rule))
		w.Text(f.part)
		w.Text(f.message)
		book.write(w, f.cause)
	}
	l.writeReport(w)
	l.endRound()
}

func (l *lane) readResult() {
	m := l.mirror
	from := &wire.Reader{Bytes: m.message}
	l.fired = int(from.Uint())
	for n := from.Count(); n > 0 && from.Err == nil; n-- {
		l.derived = append(l.derived, m.book.readEvent(from, l))
	}
	for n := from.Count(); n > 0 && from.Err == nil; n-- {
		l.stamps.openers = append(l.stamps.openers, m.book.read(from, l))
	}
	for n := from.Count(); n > 0 && from.Err == nil; n-- {
		r, c := l.rules[from.Below(len(l.rules))], complaint{string(from.Block()), string(from.Block())}
		l.faults = append(l.faults, laneFault{c, r, m.book.read(from, l)})
	}
	l.readReport(from)
	m.message, m.damaged = nil, !from.Require(len(from.Bytes) == 0)
}

// passRanks tells a worker the final ranks of its lane's openers, before anything else.
func (l *lane) passRanks() {
	w := l.engine.remote.order(l.shard, orderRanks)
	w.Count(l.mirror.number)
	w.Count(len(l.stamps.ranks))
	for _, rank := range l.stamps.ranks {
		w.Uint(uint64(rank))
	}
}

func (l *lane) takeRanks(from *wire.Reader) {
	for range from.Count() {
		l.stamps.ranks = append(l.stamps.ranks, uint32(from.Uint()))
	}
	if from.Require(len(l.stamps.ranks) == len(l.stamps.openers)) {
		l.settleStamps()
	}
}

// writeReport hands the counts over, so that they outlive the worker.
func (l *lane) writeReport(w *wire.Writer) {
	w.Int(l.due)
	w.Count(l.keys())
	w.Count(l.parts())
	l.weigh(func(r *rule, size int) {
		for _, count := range r.counts.tallies() {
			w.Int(*count)
		}
		census := r.census()
		w.Int(int64(r.counts.Time))
		w.Count(census.Windows)
		w.Count(census.Timers)
		w.Count(census.Parts)
		w.Count(size)
		r.writeWork(w)
		r.counts = RuleStats{}
	})
}

func (l *lane) readReport(from *wire.Reader) {
	l.due, l.mirror.keys, l.mirror.parts = from.Int(), int(from.Uint()), int(from.Uint())
	for _, r := range l.rules {
		for _, count := range r.counts.tallies() {
			*count += from.Int()
		}
		r.counts.Time += time.Duration(from.Int())
		r.reported = window.Census{Windows: int(from.Uint()), Timers: int(from.Uint()), Parts: int(from.Uint())}
		r.reportedSize = int(from.Uint())
		r.readWork(from)
	}
}
