package engine

import (
	"slices"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/window"
)

// unit is a plan's unit with its lanes: one for each shard, or just one if it cannot be split.
type unit struct {
	*plan.Unit
	lanes []*lane
	// keyer is set if all the rules that have windows have the same key.
	keyer *window.Keyer
	// stream is what the unit gets in the round in hand.
	stream []*step
}

func newUnit(e *Engine, planned *plan.Unit, shards int) *unit {
	u := &unit{Unit: planned}
	if u.Spread == plan.OneShard {
		shards = 1
	} else if u.Spread == plan.ByKey && e.remote != nil {
		shards = e.remote.partitions.Count()
	}
	if u.Spread == plan.ByKey || len(u.Groups) == 1 || u.Sieves != nil && u.Groups != nil {
		u.keyer = u.Groups[0].Keyer
	}
	for shard := range shards {
		l := newLane(e, u, shard, shards)
		l.joinCluster(e.units)
		u.lanes = append(u.lanes, l)
	}
	e.units++
	return u
}

func (u *unit) shardOf(hash uint64) int { return shardAmong(hash, len(u.lanes)) }

// shardAmong scales the upper half of a hash. Stored parts of snapshots depend on it.
func shardAmong(hash uint64, shards int) int { return int(hash >> 32 * uint64(shards) >> 32) }

// delivery is an event on its way to a lane. If keyed is not set, the lane works out the key.
type delivery struct {
	step  *step
	key   window.Key
	keyed bool
	// only is one more than the position of the one rule of a crowd that the event concerns, or 0.
	only uint32
	hash uint64
}

// route sorts the lane's stretch of a stream into its outboxes, one for each lane
// of the unit. Read in the order of their senders, a lane's deliveries are in order.
func (l *lane) route(stream []*step) {
	u, lanes := l.unit, len(l.outboxes)
	for i := range l.outboxes {
		l.outboxes[i] = l.outboxes[i][:0]
	}
	l.routedKeys = l.routedKeys[:0]
	for _, s := range stream[len(stream)*l.shard/lanes : len(stream)*(l.shard+1)/lanes] {
		if len(l.takers[s.event.Type().Index]) == 0 {
			continue
		}
		var key window.Key
		var hash uint64
		to, keyed := l.shard, false
		if u.keyer != nil {
			if key, keyed = u.keyer.AtHand(s.event); !keyed {
				key, keyed = l.keyOf(s)
			}
		}
		// An event without a key touches no state, so any lane can count it.
		if keyed {
			hash = key.Hash()
			to = shardAmong(hash, lanes)
		}
		only, wanted := uint32(0), true
		if l.sieves != nil {
			only, wanted = l.sift(s.event, keyed)
		}
		if wanted {
			// Field by field, since a copy of the whole would wait for the stores that made it.
			d := extend(&l.outboxes[to])
			d.step, d.key, d.keyed, d.only, d.hash = s, key, keyed, only, hash
		}
	}
}

func (l *lane) keyOf(s *step) (_ window.Key, ok bool) {
	l.env.Now, l.env.Events[0] = s.time, s.event
	key, err := l.unit.keyer.Of(&l.env, &l.routedKeys)
	return key, err == nil
}

// extend returns a new last item of a list, which is zero or as an earlier use of the list left it.
func extend[T any](list *[]T) *T {
	n := len(*list)
	if n == cap(*list) {
		*list = slices.Grow(*list, 1)
	}
	*list = (*list)[:n+1]
	return &(*list)[n]
}
