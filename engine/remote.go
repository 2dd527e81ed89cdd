package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/wire"
)

// remote is set in an engine whose windows are in other processes. The engine still
// orders, routes and merges, but each lane that has state is a mirror of a worker's.
//
// A request is the engine's clock and then orders. Those that need no answer wait for
// one that does, so a partition hears nothing while nothing concerns it. An answer is
// the text of a fault, or an empty text and the results of the orders.
type remote struct {
	engine     *Engine
	partitions backstage.Partitions
	source     []byte
	// orders has those that wait, for each partition.
	orders []wire.Writer
	// err is that of the first call that failed.
	err error
}

type order uint64

const (
	orderOpen order = iota
	orderResume
	orderChange
	orderStart
	orderTables
	orderRanks
	// These have results.
	orderRun
	orderReport
	orderSection
	orderClock
	orderHoldings
)

const (
	// protocol must rise with any change to orders or results, since a cluster may be halfway through an upgrade.
	protocol = 1
	// maxWaiting is how many bytes of orders may wait for a partition.
	maxWaiting = 1 << 16
)

func newRemote(e *Engine, options backstage.Options) *remote {
	if options.Partitions == nil {
		return nil
	}
	return &remote{engine: e, partitions: options.Partitions, source: options.Source}
}

// fingerprint is the same in two processes if they mean the same by a lane's number.
func fingerprint(p *plan.Plan) uint64 { return xxh3.HashStringSeed(p.String(), protocol) }

// order begins one for a partition.
func (r *remote) order(partition int, o order) *wire.Writer {
	w := &r.orders[partition]
	w.Uint(uint64(o))
	return w
}

// orderAll gives every partition the same order.
func (r *remote) orderAll(o order, write func(*wire.Writer)) {
	var body wire.Writer
	write(&body)
	for partition := range r.orders {
		w := r.order(partition, o)
		w.Bytes = append(w.Bytes, body.Bytes...)
	}
}

// introduce makes an order that names the network the only one that waits.
func (r *remote) introduce(o order) {
	r.orders = make([]wire.Writer, r.partitions.Count())
	r.orderAll(o, r.writeNetwork)
}

func (r *remote) writeNetwork(w *wire.Writer) {
	w.Block(r.source)
	w.Uint(fingerprint(r.engine.plan))
	settings := r.engine.network.Settings
	w.Count(len(settings))
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		w.Text(name)
		w.Text(settings[name])
	}
}

// call sends the orders that wait for some partitions, and reads each one's results.
func (r *remote) call(wanted func(partition int) bool, read func(partition int, results *wire.Reader)) error {
	requests, some := make([][]byte, len(r.orders)), false
	for partition, waiting := range r.orders {
		if wanted(partition) {
			var w wire.Writer
			w.Int(r.engine.intake.watermark)
			w.Uint(r.engine.intake.numbered)
			requests[partition], r.orders[partition].Bytes, some = append(w.Bytes, waiting.Bytes...), nil, true
		}
	}
	if r.err != nil || !some {
		return r.err
	}
	var answers [][]byte
	answers, r.err = r.partitions.Call(requests)
	for partition := 0; partition < len(requests) && r.err == nil; partition++ {
		if requests[partition] == nil {
			continue
		}
		results := &wire.Reader{Bytes: answers[partition]}
		if fault := results.Text(); fault != "" {
			r.err = errors.New(fault)
		} else if read(partition, results); !results.Require(len(results.Bytes) == 0) {
			r.err = damagedAnswer(partition)
		}
	}
	return r.err
}

func damagedAnswer(partition int) error {
	return fmt.Errorf("%w: the answer of partition %d is damaged", backstage.ErrCutOff, partition)
}

// askAll is orderAll for an order with a result.
func (r *remote) askAll(o order, write func(*wire.Writer), read func(partition int, results *wire.Reader)) error {
	r.orderAll(o, write)
	return r.call(func(int) bool { return true }, read)
}

// sync sends all that waits, and brings every mirror up to date.
func (r *remote) sync() error {
	return r.askAll(orderReport, func(*wire.Writer) {}, func(partition int, results *wire.Reader) {
		for _, l := range r.engine.lanes {
			if l.mirror != nil && l.shard == partition {
				l.readReport(results)
			}
		}
	})
}

// start leaves an error to the next check.
func (r *remote) start(startup *step, rules []*plan.Rule) {
	r.orderAll(orderStart, func(w *wire.Writer) {
		w.Int(startup.time)
		w.Uint(startup.input)
		w.Count(len(rules))
		for _, planned := range rules {
			w.Count(planned.Index)
		}
	})
	_ = r.sync()
}

// changeTables leaves an error to the next check.
func (r *remote) changeTables(changes []*table.Change) {
	for _, change := range changes {
		r.orderAll(orderTables, func(w *wire.Writer) { w.Block(change.Bytes()) })
	}
	if slices.ContainsFunc(r.orders, func(w wire.Writer) bool { return len(w.Bytes) > maxWaiting }) {
		_ = r.sync()
	}
}

// prepareSave lets the workers save. One that is later loaded with its part needs the network, so that is the next thing that each hears.
func (r *remote) prepareSave() error {
	err := r.sync()
	r.introduce(orderResume)
	return err
}

// resume follows a Restore.
func (r *remote) resume() error {
	r.introduce(orderResume)
	return r.sync()
}

// fullest counts the things that take memory in the partition that has most.
func (r *remote) fullest() int {
	parts := make([]int, len(r.orders))
	for _, l := range r.engine.lanes {
		if l.mirror != nil {
			parts[l.shard] += l.mirror.parts
		}
	}
	return slices.Max(parts)
}
