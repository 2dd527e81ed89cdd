package live

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/store"
)

// Network is one running network. It is safe for concurrent use.
type Network struct {
	id, name string
	config   *Config
	log      *slog.Logger
	archive  Archive
	journal  Journal
	store    *store.Network
	// partitions is nil outside a cluster.
	partitions Partitions
	// changed tells the registry that the rules or the state of running have changed.
	changed func()

	// working is held while the machine takes an entry.
	working sync.Mutex
	machine *machine
	writer  writer
	outbox  outbox
	// view is what the machine had come to after its last entry.
	view atomic.Pointer[view]

	queue       queue
	claims      claims
	feed        *feed
	ticker      ticker
	checkpoints checkpoints
	shadows     shadows
	editing     editing
	counts      counts
	gauges      gauges

	// closing ends intake and background work. abandoned ends the waiting for the store.
	closing, abandoned context.Context //nolint:containedctx // They are the lives of the network's goroutines.
	stop               context.CancelFunc
	end                context.CancelCauseFunc
	applying, storing  sync.WaitGroup
}

type view struct {
	state
	rules   *Rules
	running *epn.Network
}

// open recovers a network, and starts it.
func open(ctx context.Context, config *Config, seat Seat, changed func()) (_ *Network, err error) {
	n := &Network{
		id: seat.ID, name: seat.Name, config: config, log: config.Log.With("network", seat.Name),
		archive: seat.Archive, store: seat.Store, partitions: seat.Partitions, changed: changed, abandoned: seat.Life, end: seat.End,
	}
	defer func() {
		if err != nil {
			n.end(err)
		}
	}()
	stored, err := n.store.Progress(ctx)
	if err != nil {
		return nil, err
	}
	if err := n.openJournal(stored); err != nil {
		return nil, err
	}
	if config.RebuildStore && stored == (store.Progress{}) {
		if stored, err = n.skipPruned(ctx); err != nil {
			return nil, errors.Join(err, n.journal.Close())
		}
	}
	n.closing, n.stop = context.WithCancel(n.abandoned)
	n.queue, n.feed, n.ticker.wake, n.checkpoints.wake = newQueue(), newFeed(stored), make(chan struct{}, 1), make(chan struct{}, 1)
	n.ticker.hasTopics = config.HasTopics != nil && config.HasTopics(seat.Name)
	n.editing.turn = make(chan struct{}, 1)
	n.storing.Go(n.keepStoring)

	keepGoing := context.AfterFunc(ctx, n.abandon)
	defer keepGoing()
	if err := n.recoverState(ctx, stored); err != nil {
		n.end(err)
		n.storing.Wait()
		return nil, errors.Join(err, n.journal.Close())
	}
	at := n.machine.At
	n.applying.Go(func() { n.keepCommitting(at) })
	n.applying.Go(n.keepApplying)
	n.applying.Go(n.keepTime)
	n.applying.Go(n.keepCheckpoints)
	return n, nil
}

func (n *Network) abandon() { n.end(nil) }

func (n *Network) openJournal(stored store.Progress) error {
	// Whatever has left a trace elsewhere was in the journal.
	known := max(1, stored.Entry+uint64(min(stored.Partial, 1)))
	snapshots, err := n.archive.Snapshots()
	if err != nil {
		return err
	}
	for _, s := range snapshots {
		known = max(known, s.Position)
	}
	n.journal, err = n.archive.OpenJournal(known)
	return err
}

// recoverState replays the journal from a snapshot, and stores what the store lacks.
func (n *Network) recoverState(ctx context.Context, stored store.Progress) error {
	began := time.Now()
	n.writer = writer{Network: n, stored: stored, replaying: true}
	n.outbox = outbox{writer: &n.writer}
	n.machine = n.newMachine(n.outbox.options, n.outbox.derived)
	n.machine.retire, n.machine.partitioned = n.writer.retire, n.partitions != nil
	if err := n.restore(n.machine, stored.Entry); err != nil {
		return err
	}
	from := n.machine.Position + 1
	_, last := n.journal.Bounds()
	err := n.replay(from, last, func(e *entry) error {
		_, err := n.apply(e, nil)
		n.checkpoints.grow(e)
		return errors.Join(err, ctx.Err())
	})
	if err != nil {
		return err
	}
	if n.machine.rules == nil {
		return errors.New("its journal holds no rules")
	}
	n.writer.replaying = false
	n.gauges.take(time.Now())
	n.publish()
	n.ticker.restart(n.machine, true)
	n.log.Info("network is ready", "version", n.machine.Version, "replayed", last+1-from, "took", time.Since(began))
	return n.Settle(ctx)
}

// apply is the machine's, with the results going to the feed.
func (n *Network) apply(e *entry, prepared *preparation) (*outcome, error) {
	n.writer.begin(e)
	out, err := n.machine.apply(e, prepared)
	if err != nil {
		return nil, err
	}
	return out, n.outbox.end(out)
}

func (n *Network) publish() {
	before, now := n.view.Load(), &view{n.machine.state, n.machine.rules, n.machine.running}
	n.view.Store(now)
	if before == nil || before.rules != now.rules || before.Stopped != now.Stopped || before.Failure != now.Failure {
		if now.Failure != "" {
			n.log.Error("network has failed; save its rules to start it afresh", "cause", now.Failure)
		}
		n.changed()
	}
}

// close finishes what is queued and stores its results, until ctx ends. Nothing that
// was acknowledged depends on that: it only spares the next start a replay.
func (n *Network) close(ctx context.Context, snapshot bool) error {
	giveUp := context.AfterFunc(ctx, n.abandon)
	defer giveUp()
	n.stop()
	n.queue.close()
	if !waitFor(ctx, &n.applying) {
		return fmt.Errorf("network %s did not stop in time", n.Name())
	}
	var err error
	if n.Settle(ctx) == nil && snapshot && n.abandoned.Err() == nil {
		err = n.writeSnapshot(n.machine)
	}
	n.abandon()
	n.storing.Wait()
	return errors.Join(err, n.journal.Close())
}

// waitFor gives goroutines that were told to give up a moment more.
func waitFor(ctx context.Context, group *sync.WaitGroup) bool {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-ctx.Done():
	}
	select {
	case <-done:
		return true
	case <-time.After(5 * time.Second):
		return false
	}
}

// Name returns the name under which the network is served, which need not be epn.name.
func (n *Network) Name() string { return n.name }

// ID is random, so that a network that is deleted and made again has another.
func (n *Network) ID() string { return n.id }

// Rules returns the current version.
func (n *Network) Rules() *Rules { return n.view.Load().rules }

// Unavailable returns ErrStopped or ErrFailed if the network takes no events.
func (n *Network) Unavailable() error { return n.view.Load().unavailable() }

// Resume returns the last Batch.Resume of a source, or "".
func (n *Network) Resume(source string) string { return n.view.Load().Resume[source] }

// Store returns the network's part of the store. Settle first, to see all that was acknowledged.
func (n *Network) Store() *store.Network { return n.store }

// Closing is closed when the network begins to close or to be deleted.
func (n *Network) Closing() <-chan struct{} { return n.closing.Done() }
