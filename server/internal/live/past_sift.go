package live

import (
	"errors"
	"iter"
	"runtime"
	"sync"

	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/explain"
)

// sieve tells the blocks that a pass needs, under one version of the rules.
type sieve struct {
	needs  *explain.Needs
	scheme uint64
	wanted []uint64
	// from is the clock before which nothing matters.
	from int64
}

func newSieve(pass *explain.Pass, rules *Rules) sieve {
	needs, printer := pass.Needs(rules.Model()), explain.NewFingerprinter(rules.Model())
	s := sieve{needs: needs, scheme: printer.Scheme, wanted: printer.Wanted(needs), from: explain.Earliest}
	if needs.Stateless() {
		s.from = pass.From
	}
	return s
}

// passes reports whether a plain block has nothing that is needed. An event may be held for lateness, but not past its own time.
func (s *sieve) passes(b *block) bool {
	p := &b.after.progress
	return max(p.Watermark, p.Greatest) < s.from || b.scheme == s.scheme && !b.keys.mayHaveAny(s.wanted)
}

// decoded is a block that is being read ahead, or with no done one to skip.
type decoded struct {
	*block
	done     chan struct{}
	entries  []*entry
	prepared []*preparation
	err      error
}

// sift goes through the index. It skips the blocks that it can, and decodes the others on several cores.
func (r *rerun) sift() error {
	next, stop := iter.Pull(r.past.network.blocks(r.Position))
	defer stop()
	var readers sync.WaitGroup
	defer readers.Wait()
	var queue []*decoded
	for planned, reading := r.Position, 0; ; {
		b, more := next()
		alone := !more || !b.plain || b.first > planned+1 || r.engine == nil || !backstage.Of(r.engine).Progress().Started
		if !alone {
			d := &decoded{block: b}
			if !r.passes(b) {
				d.done, reading = make(chan struct{}), reading+1
				from, rules := planned+1, r.rules
				readers.Go(func() { d.read(r.past.network, from, rules) })
			}
			queue, planned = append(queue, d), b.last
		}
		for len(queue) > 0 && (alone || queue[0].done == nil || reading > min(runtime.GOMAXPROCS(0), maxReaders)) {
			if queue[0].done != nil {
				reading--
			}
			if err := r.takeBlock(queue[0]); err != nil {
				return err
			}
			queue = queue[1:]
		}
		if !alone {
			continue
		}
		// Only the index knows whether rules that are left out made the network fail.
		if !more || b.first > planned+1 || b.failed {
			return errInexact
		}
		if err := r.past.network.replay(planned+1, b.last, func(e *entry) error { return r.take(e, nil) }); err != nil {
			return err
		}
		if err := r.arrive(b); err != nil {
			return err
		}
		planned = b.last
	}
}

const maxReaders = 8

func (d *decoded) read(n *Network, from uint64, rules *Rules) {
	defer close(d.done)
	d.err = n.replay(from, d.last, func(e *entry) error {
		var p *preparation
		if e.Kind == kindEvents {
			p = decode(e, rules)
		}
		e.body = nil // It was borrowed, and serves only a receipt from here on.
		d.entries, d.prepared = append(d.entries, e), append(d.prepared, p)
		return nil
	})
}

func (r *rerun) takeBlock(d *decoded) error {
	if d.done == nil {
		return r.skip(d.block)
	}
	if <-d.done; d.err != nil {
		return d.err
	}
	for i, e := range d.entries {
		if err := r.take(e, d.prepared[i]); err != nil {
			return err
		}
	}
	return r.arrive(d.block)
}

func (r *rerun) skip(b *block) error {
	if err := r.interruption(); err != nil {
		return err
	}
	if err := backstage.Of(r.engine).SkipTo(b.after.progress, r.emit); errors.Is(err, errInterrupted) {
		return err
	} else if err != nil {
		return errInexact
	}
	r.Position, r.At, r.Latest, r.Inputs, r.Clock = b.last, b.after.at, b.after.latest, b.after.inputs, r.clock()
	r.hasSkipped, r.skipped = true, r.skipped+1
	return r.arrive(b)
}

// arrive holds the replay to where the live network stood after a block.
func (r *rerun) arrive(b *block) error {
	here := r.standing()
	here.derived, here.progress.Numbered, r.reached = b.after.derived, b.after.progress.Numbered, b.after.derived
	switch {
	case here != b.after:
		return errInexact
	case r.enough():
		return errHeardEnough
	}
	return nil
}

// cheapest narrows the choice of an origin to an older one, if loading that and the blocks after it is less
// work. A snapshot of many keys may be far larger than all the batches of one.
func (p *past) cheapest(pass *explain.Pass, early origin) origin {
	origins, _ := p.network.origins(early)
	snapshots, _ := p.network.archive.Snapshots()
	sizes := map[uint64]int64{}
	for _, s := range snapshots {
		sizes[s.Position] = s.Size
	}
	if len(origins) == 0 || !early(origins[0]) || sizes[origins[0].Position] < p.smallSnapshot {
		return early
	}
	best, reached := origins[0].Position, origins[0].Position
	least, work, sieve := sizes[best], int64(0), newSieve(pass, p.now.rules)
	for _, then := range origins[1:] {
		if then.Position > reached || then.Position > 0 && !early(then) {
			break
		}
		covered := then.Position
		for b := range p.network.blocks(then.Position) {
			if b.first > covered+1 || !b.plain && b.first > 1 || covered >= reached {
				break
			}
			if covered = b.last; !sieve.passes(b) {
				work += b.bytes
			}
		}
		if covered < reached || work >= least {
			break
		}
		if reached = then.Position; work+sizes[reached] < least {
			best, least = reached, work+sizes[reached]
		}
	}
	return func(then *state) bool { return then.Position <= best && early(then) }
}
