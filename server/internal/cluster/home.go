package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/server/internal/access"
	"github.com/portent-cep/portent/server/internal/cluster/ledger"
	"github.com/portent-cep/portent/server/internal/kafka/client"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

// home runs one network on this server.
type home struct {
	*Cluster
	row store.Home
	log *slog.Logger
	// When wanted ends the network is handed over, and when entitled ends it is dropped at once.
	wanted, entitled context.Context //nolint:containedctx // They are the life of the home.
	handOver         context.CancelFunc
	depose           context.CancelCauseFunc
	// tenure is 0 while the network is being taken.
	tenure atomic.Int64
	given  chan struct{}
}

var errDeleted = errors.New("the network has been deleted")

func (c *Cluster) newHome(ctx context.Context, row store.Home) *home {
	h := &home{Cluster: c, row: row, log: c.config.Log.With("network", row.Name), given: make(chan struct{}, 1)}
	h.wanted, h.handOver = context.WithCancel(ctx)
	h.entitled, h.depose = context.WithCancelCause(context.Background())
	return h
}

// review takes the network's row, which is nil once it is deleted.
func (h *home) review(row *store.Home, assigned bool) {
	switch tenure := h.tenure.Load(); {
	case row == nil:
		h.depose(errDeleted)
	case tenure != 0 && row.Tenure > tenure:
		h.depose(store.ErrDeposed)
	case !assigned:
		h.handOver()
	case row.Given:
		nudge(h.given)
	}
}

// keep opens the network again and again, until it is to move or another server has taken it.
func (h *home) keep() {
	defer h.handOver()
	defer h.depose(nil)
	const firstPause, longestPause = 100 * time.Millisecond, 5 * time.Second
	var last string
	for wait := firstPause; ; wait = min(2*wait, longestPause) {
		began := time.Now()
		stored, err := h.host()
		switch {
		case h.entitled.Err() != nil || errors.Is(err, store.ErrDeposed) || errors.Is(err, ledger.ErrMovedOn):
			h.log.Info("no longer the network's home", "cause", err)
			return
		case h.wanted.Err() != nil:
			h.log.Info("has handed the network over")
			return
		case time.Since(began) > time.Minute:
			wait, last = firstPause, ""
		}
		if trouble := client.Describe(err); trouble != last {
			last = trouble
			h.log.Error("cannot run the network; trying again", "error", trouble)
		}
		// A first failure is most often a broker that is restarting, for which callers had better wait.
		if stored != nil && wait > 4*firstPause {
			h.note(stored, false, last)
		}
		if !pause(h.wanted, wait) {
			return
		}
	}
}

// host takes the network, and returns why that has ended.
func (h *home) host() (stored *store.Network, _ error) {
	life, end := context.WithCancelCause(h.entitled)
	defer end(nil)
	opened := context.AfterFunc(h.wanted, func() { end(nil) })
	defer opened()
	h.tenure.Store(0)
	stored, err := h.config.Store.TakeHome(life, h.row.ID, h.self.Run)
	if err != nil {
		return nil, err
	}
	h.tenure.Store(stored.Tenure())
	seat := live.Seat{ID: h.row.ID, Name: h.row.Name, Store: stored, Life: life, End: end}
	seat.Archive = h.config.newArchive(seat)
	if seat.Partitions, err = h.config.connect(life, h.row); err != nil {
		return stored, err
	}
	n, err := h.registry.Host(seat, func(n *live.Network) error { return h.takeGiven(life, n) })
	if err != nil {
		if cause := context.Cause(life); errors.Is(cause, store.ErrDeposed) {
			err = cause
		}
		return stored, err
	}
	opened()
	h.log.Info("is the network's home")
	h.attend(life, n)
	cause := context.Cause(life)
	limited, cancel := context.WithTimeout(life, h.config.StopTimeout)
	defer cancel()
	if err := h.registry.Release(limited, n); err != nil && cause == nil {
		h.log.Warn("the network did not close cleanly; its next home replays the journal", "error", err)
	}
	return stored, cause
}

// attend gives an open network the files that come for it.
func (h *home) attend(life context.Context, n *live.Network) {
	ctx, cancel := context.WithCancel(life)
	defer cancel()
	defer context.AfterFunc(h.wanted, cancel)()
	await(ctx, refreshEvery, func() bool { return h.note(n.Store(), true, "") })
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.given:
			if err := h.takeGiven(ctx, n); err != nil && ctx.Err() == nil {
				h.log.Warn("cannot take the files that a server was started with; trying again", "error", err)
			}
		}
	}
}

func (h *home) note(stored *store.Network, open bool, trouble string) bool {
	ctx, cancel := context.WithTimeout(h.wanted, storeTimeout)
	defer cancel()
	return stored.NoteHome(ctx, open, trouble) == nil
}

const givenComment = "given at the start"

// takeGiven drops a file that the network refuses, and fails only if it should be tried again.
func (h *home) takeGiven(ctx context.Context, n *live.Network) error {
	files, err := h.config.Store.Given(ctx, n.Name())
	if err != nil {
		return err
	}
	for _, file := range files {
		err := takeFile(ctx, n, file)
		for _, passing := range []error{live.ErrClosing, live.ErrNotWritten, live.ErrUndecided, live.ErrBusy, live.ErrCatchingUp} {
			if errors.Is(err, passing) {
				return err
			}
		}
		if err != nil && ctx.Err() == nil {
			h.log.Error("the network refuses a file that a server was started with", "table", file.Table, "error", err)
		}
		if err := h.config.Store.Taken(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func takeFile(ctx context.Context, n *live.Network, file store.Given) error {
	if file.Table == "" {
		_, err := n.Save(ctx, live.Change{Source: file.Body, Author: access.Server, Comment: givenComment, FromFile: true})
		return err
	}
	change, err := table.ReadChange(file.Body)
	if err == nil {
		_, err = n.ChangeTable(ctx, live.TableEdit{Change: change, Author: access.Server, Comment: givenComment, FromFile: true})
	}
	return err
}
