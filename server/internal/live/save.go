package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
)

// Save makes a new version of a network, or its first. Rules whose meaning is unchanged keep their open
// windows, and the others are caught up from the journal unless the change says otherwise.
func (r *Registry) Save(ctx context.Context, name string, c Change) (Saved, error) {
	network, warnings, err := r.check(name, c)
	if err != nil {
		return Saved{}, err
	}
	if _, err := r.Get(name); errors.Is(err, ErrNotFound) {
		if created, err := r.create(ctx, name, c); err != nil {
			return Saved{}, err
		} else if created {
			saved := foresee(nil, &Rules{Version: 1, Network: network}, engine.Stats{}, false, false)
			saved.Warnings = warnings
			return saved, nil
		}
	}
	n, err := r.Get(name)
	if err != nil {
		return Saved{}, err
	}
	return n.saveChecked(ctx, c, network, warnings)
}

// Save is the registry's, for a network that is in hand.
func (n *Network) Save(ctx context.Context, c Change) (Saved, error) {
	network, problems := epn.Load(c.Source, n.config.Kinds...)
	if network == nil {
		return Saved{}, &FaultyError{problems}
	}
	return n.saveChecked(ctx, c, network, problems)
}

func (n *Network) saveChecked(ctx context.Context, c Change, network *epn.Network, warnings []epn.Problem) (Saved, error) {
	if v := n.view.Load(); c.FromFile && v.lastFromFile(c.Source) {
		return Saved{Version: v.Version, Skipped: true, Warnings: warnings}, nil
	}
	saved, err := n.save(ctx, c, &Rules{Network: network})
	if err != nil {
		return Saved{}, err
	}
	saved.Warnings = warnings
	return saved, nil
}

// Preview says what Save would do now, and does nothing.
func (r *Registry) Preview(name string, c Change) (Saved, error) {
	network, warnings, err := r.check(name, c)
	if err != nil {
		return Saved{}, err
	}
	var status Status
	next := &Rules{Version: 1, Network: network}
	n, err := r.Get(name)
	if errors.Is(err, ErrMoving) {
		return Saved{}, err
	} else if n != nil {
		status = n.Status()
		next.Version = status.Rules.Version + 1
	}
	if c.Base != nil && *c.Base != next.Version-1 {
		return Saved{}, &ConflictError{*c.Base, next.Version - 1}
	}
	saved := foresee(status.Rules, next, status.Engine, c.Fresh, status.State == "running")
	if n != nil && !c.Cold && saved.ResetAll == "" {
		coverage, err := newEdit(n.view.Load(), next).foretell(n)
		if err != nil {
			return Saved{}, n.blame(err)
		}
		saved.cover(coverage)
	}
	saved.Warnings = warnings
	return saved, nil
}

func (r *Registry) check(name string, c Change) (*epn.Network, []epn.Problem, error) {
	if err := checkName(name); err != nil {
		return nil, nil, err
	}
	network, problems := epn.Load(c.Source, r.config.Kinds...)
	if network == nil {
		return nil, nil, &FaultyError{problems}
	}
	return network, problems, nil
}

// create makes a network, unless another call has just done so.
func (r *Registry) create(ctx context.Context, name string, c Change) (created bool, err error) {
	if r.config.Cluster == nil {
		r.lifecycle.Lock()
		defer r.lifecycle.Unlock()
		if r.closed {
			return false, ErrClosing
		}
	}
	switch _, err := r.Get(name); {
	case !errors.Is(err, ErrNotFound):
		return false, nil
	case c.Base != nil && *c.Base != 0:
		return false, &ConflictError{Base: *c.Base}
	case len(r.Listed()) >= maxNetworks:
		return false, ErrTooMany
	}
	first := c.entry()
	first.At = time.Now().UnixMilli()
	if r.config.Cluster != nil {
		return r.config.Cluster.Create(ctx, name, first.encode(), c.FromFile)
	}
	files, err := r.config.Folder.Create(name, first.encode())
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrNotWritten, err)
	}
	if err = r.open(ctx, files); err != nil {
		// The next start erases it.
		return false, errors.Join(err, files.Retire())
	}
	return true, nil
}
