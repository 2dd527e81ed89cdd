// Package desk gathers the detections of networks into cases, for analysts to work on.
//
// Each network whose rules have "cases" gets a follower. It reads the journal once, and holds
// the latest evidence in memory; it reads the derived events no faster, so the evidence
// behind a detection is at hand when that opens or joins a case. How far it has got is stored
// in the same transaction as the cases, and after a start it reads the held evidence again.
//
// A verdict is stored with the act that made it, and then sent to the network under an idempotency key.
package desk

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// ErrNoDesk is the error for a network that has not asked for one.
var ErrNoDesk = errors.New(`the network has no desk; give its rules a "cases" block`)

// Desks has a desk for each network whose rules have "cases". It is safe for concurrent use.
type Desks struct {
	networks *live.Registry
	log      *slog.Logger

	mu    sync.Mutex
	desks map[*live.Network]*Desk
}

// New returns the desks of a registry's networks.
func New(networks *live.Registry, log *slog.Logger) *Desks {
	return &Desks{networks: networks, log: log, desks: map[*live.Network]*Desk{}}
}

// Of returns a network's desk, and its current settings.
func (all *Desks) Of(n *live.Network) (*Desk, *model.Cases, error) {
	settings := n.Rules().Model().Cases
	if settings == nil {
		return nil, nil, ErrNoDesk
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.desks[n] == nil {
		all.desks[n] = &Desk{
			network: n, store: n.Store().Desk(), log: all.log.With("network", n.Name()),
			hurry: make(chan struct{}, 1), decided: make(chan struct{}, 1), moved: make(chan struct{}),
		}
	}
	return all.desks[n], settings, nil
}

// Run keeps the cases up to date until ctx ends, and returns when all work has stopped.
func (all *Desks) Run(ctx context.Context) {
	running := map[*Desk]func(){}
	for ctx.Err() == nil {
		changed, next := all.networks.Changed(), map[*Desk]func(){}
		for _, n := range all.networks.List() {
			if d, _, err := all.Of(n); err == nil {
				if next[d] = running[d]; next[d] == nil {
					next[d] = d.start(ctx)
				}
				delete(running, d)
				nudge(d.hurry)
				nudge(d.decided)
			}
		}
		for _, stop := range running {
			stop()
		}
		running = next
		all.forgetClosed()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	for _, stop := range running {
		stop()
	}
}

func (all *Desks) forgetClosed() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for n := range all.desks {
		if current, _ := all.networks.Get(n.Name()); current != n {
			delete(all.desks, n)
		}
	}
}

// Desk is one network's. It is safe for concurrent use.
type Desk struct {
	network *live.Network
	store   *store.Desk
	log     *slog.Logger
	// hurry wakes the follower, and decided the sender of verdicts.
	hurry, decided chan struct{}

	mu sync.Mutex
	// reached is how far the follower has got, and moved is closed when that next changes.
	reached store.DeskProgress
	moved   chan struct{}
	failing bool
	// reopened has the subjects that the follower is to watch again.
	reopened []subject
}

func (d *Desk) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	workers.Go(func() { d.persist(ctx, "cannot bring the cases up to date", d.follow) })
	workers.Go(func() { d.persist(ctx, "cannot send a verdict", d.sendVerdicts) })
	workers.Go(func() { d.persist(ctx, "cannot delete old cases", d.keepPruning) })
	return func() {
		cancel()
		workers.Wait()
	}
}

// persist starts a task again whenever it ends, after a pause if it failed.
func (d *Desk) persist(ctx context.Context, complaint string, task func(context.Context) error) {
	const firstPause, longestPause = 100 * time.Millisecond, 10 * time.Second
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-d.network.Closing():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		err := task(ctx)
		if time.Since(began) > longestPause {
			pause = 0
		}
		pause = min(max(2*pause, firstPause), longestPause)
		if err != nil && ctx.Err() == nil && !isClosed(d.network.Closing()) {
			d.log.Error(complaint, "error", err)
		}
	}
}

func (d *Desk) keepPruning(ctx context.Context) error {
	for {
		if settings := d.network.Rules().Model().Cases; settings != nil && settings.Keep > 0 {
			err := d.store.Prune(ctx, time.UnixMilli(time.Now().UnixMilli()-settings.Keep))
			if err != nil && !errors.Is(err, store.ErrNotFound) {
				return err
			}
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
			return nil
		}
	}
}

// Now is the time by which cases open, age and close. It is their network's, so that a replay's ages agree with its evidence.
func (d *Desk) Now() time.Time { return d.network.Now() }

// Status says how a desk keeps up with its network.
type Status struct {
	// Behind counts the derived events that it has yet to look at, and Missed those that were pruned first.
	Behind int64 `json:"behind"`
	Missed int64 `json:"missed"`
	// Keyless counts the detections that opened no case because they had no key.
	Keyless int64 `json:"keyless"`
	Failing bool  `json:"failing"`
}

// Status returns that of now.
func (d *Desk) Status() Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	return Status{max(d.network.Cursor()-d.reached.Cursor, 0), d.reached.Missed, d.reached.Keyless, d.failing}
}

// Settle waits until the cases have all that the network had applied before the call.
func (d *Desk) Settle(ctx context.Context) error {
	position, cursor := d.network.Applied()
	for {
		d.mu.Lock()
		reached, moved, idle := d.reached, d.moved, len(d.reopened) == 0
		d.mu.Unlock()
		if reached.Entry >= position && reached.Cursor >= cursor && idle {
			return nil
		}
		nudge(d.hurry)
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		case <-d.network.Closing():
			return live.ErrClosing
		}
	}
}

func (d *Desk) change(do func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	do()
}

func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
