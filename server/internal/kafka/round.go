package kafka

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/source"
	"github.com/portent-cep/portent/server/internal/live"
)

// flight is a batch that the network has yet to answer for.
type flight struct {
	*live.Consuming
	offsets live.Offsets
}

// maxFlights lets one batch be applied and one be journalled and decoded, while the next is fetched.
const maxFlights = 2

// round fetches, and consumes what is known to come next. It returns a time at which nothing else was in the topics, or zero.
//
// Batches overlap only while there is a backlog. Otherwise they would get smaller, and only wait for each other.
func (s *reading) round(ctx context.Context) (caughtUp time.Time, _ error) {
	asked := time.Now()
	if err := s.fetch(); err != nil {
		return caughtUp, err
	}
	batch := source.NewRecordWriter(s.topics)
	batch.Body = slices.Grow(batch.Body, s.inHand())
	s.merger.follow(s.network, len(s.flights) == 0)
	s.merger.merge(s.partitions, batch)
	s.consume(ctx, batch)
	backlog := slices.ContainsFunc(s.partitions, func(p *partition) bool { return !p.drained || len(p.records) > 0 })
	if backlog && batch.Count > 0 && !s.merger.stuck {
		return caughtUp, s.land(ctx, maxFlights)
	}
	if err := s.land(ctx, 0); err != nil || backlog {
		return caughtUp, err
	}
	return asked, nil
}

// inHand is about how large the next batch can be.
func (s *reading) inHand() (bytes int) {
	for _, p := range s.partitions {
		bytes += p.bytes
	}
	return min(bytes, batchBytes+batchBytes/16)
}

// consume queues a batch with the offsets that have been reached, unless nothing has changed.
func (s *reading) consume(ctx context.Context, batch *source.RecordWriter) {
	last := flight{offsets: s.offsets}
	if len(s.flights) > 0 {
		last = s.flights[len(s.flights)-1]
	}
	// Topics that are no longer read keep their offsets, in case they come back.
	next := live.Offsets{Serial: last.offsets.Serial + 1, Topics: map[string]live.TopicOffsets{}}
	maps.Copy(next.Topics, last.offsets.Topics)
	reached := make([][]int64, len(s.inputs))
	for _, p := range s.partitions {
		reached[p.topic] = append(reached[p.topic], p.reached())
	}
	for i, in := range s.inputs {
		next.Topics[in.Name] = live.TopicOffsets{ID: s.ids[i], Next: reached[i]}
	}
	if !reflect.DeepEqual(next.Topics, last.offsets.Topics) {
		s.flights = append(s.flights, flight{s.network.Consume(ctx, batch.Body, next, last.Consuming), next})
	}
}

// land waits until so many batches are left in flight, or after an error none.
func (s *reading) land(ctx context.Context, left int) (failure error) {
	for len(s.flights) > left {
		f := s.flights[0]
		s.flights = slices.Delete(s.flights, 0, 1)
		receipt, err := f.Wait(ctx)
		if err == nil {
			s.offsets = f.offsets
			s.mu.Lock()
			s.skipped += int64(receipt.Skipped)
			s.mu.Unlock()
		} else if failure == nil {
			failure, left = err, 0
		}
	}
	if errors.Is(failure, live.ErrStopped) || errors.Is(failure, live.ErrFailed) || errors.Is(failure, live.ErrOutOfTurn) {
		return errAgain
	}
	return failure
}

// journalled returns the offset up to which a partition is known to be in the journal.
func (s *reading) journalled(p *partition) int64 {
	if next := s.offsets.Topics[s.inputs[p.topic].Name].Next; len(s.flights) > 0 && int(p.number) < len(next) {
		return next[p.number]
	}
	return p.reached()
}
