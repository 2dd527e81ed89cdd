package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/server/internal/folder"
)

// maxShadows bounds a server's shadows, each of which takes a core and a copy of a network's state.
const maxShadows = 4

// A shadow is a second machine, which goes through a network's past again while the
// live one runs on. Nothing that it derives reaches the store or the feed.
type shadow struct {
	*machine
	network *Network
	ctx     context.Context //nolint:containedctx // A shadow lives for one call.
	// needs is the position of the snapshot after which it needs the journal. The lock of shadows guards it.
	needs uint64
}

// shadows keeps what a network's shadows need from being pruned.
type shadows struct {
	mu   sync.Mutex
	open []*shadow
}

// origin says whether a snapshot is early enough for a shadow to begin there.
type origin func(then *state) bool

// openShadow returns a shadow at the newest good snapshot that is early enough, or else as
// far back as history goes. At the journal's start it has no rules and no engine yet. Close it.
func (n *Network) openShadow(ctx context.Context, early origin, options func(*Rules) engine.Options, emit engine.Emit) (*shadow, error) {
	select {
	case n.config.shadowRoom <- struct{}{}:
	case <-n.closing.Done():
		return nil, ErrClosing
	case <-ctx.Done():
		return nil, ErrReplaying
	}
	s := &shadow{network: n, ctx: ctx}
	s.machine = n.newMachine(options, func(derived []*epn.Event) error {
		if err := s.interruption(); err != nil || emit == nil {
			return err
		}
		if err := emit(derived); err != nil {
			return interrupted{err}
		}
		return nil
	})
	n.shadows.change(func() { n.shadows.open = append(n.shadows.open, s) })
	if err := s.begin(early); err != nil {
		s.close()
		return nil, err
	}
	n.shadows.change(func() { s.needs = s.Position })
	return s, nil
}

func (s *shadow) begin(early origin) error {
	n := s.network
	origins, err := n.origins(early)
	if err != nil {
		return err
	}
	for _, then := range origins {
		if then.Position == 0 {
			return nil
		}
		head, body, err := n.archive.ReadSnapshot(then.Position)
		if errors.Is(err, folder.ErrDamaged) {
			continue
		}
		if err == nil {
			err = s.restore(head, body)
		}
		if err != nil {
			return fmt.Errorf("the snapshot at entry %d: %w", then.Position, err)
		}
		s.Clock = s.clock()
		return nil
	}
	return ErrNoHistory
}

// origins lists the states from which the journal goes on, the best first: those that are
// early enough from the newest back, the journal's start if it is still there, and the rest from the oldest on.
func (n *Network) origins(early origin) ([]*state, error) {
	snapshots, err := n.archive.Snapshots()
	if err != nil {
		return nil, err
	}
	first, _ := n.journal.Bounds()
	var suiting, others []*state
	if first == 1 {
		others = append(others, &state{})
	}
	for _, s := range snapshots {
		head, err := n.archive.PeekSnapshot(s.Position)
		if err != nil && !errors.Is(err, folder.ErrDamaged) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		then := &state{}
		if err != nil || json.Unmarshal(head, then) != nil || then.Position != s.Position || s.Position+1 < first {
			continue
		}
		if then.Source, then.FileSource = nil, nil; early(then) {
			suiting = append(suiting, then)
		} else {
			others = append(others, then)
		}
	}
	slices.Reverse(suiting)
	return append(suiting, others...), nil
}

// runTo applies the entries up to a position. Before, if set, sees each first, and
// may end the run with an error, after which the shadow can go on from that entry.
func (s *shadow) runTo(position uint64, before func(*entry) error) error {
	err := s.network.replay(s.Position+1, position, func(e *entry) error {
		err := s.interruption()
		if err == nil && before != nil {
			err = before(e)
		}
		if err == nil {
			_, err = s.apply(e, nil)
		}
		return err
	})
	return s.cause(err)
}

// interrupted carries a shadow's reason to stop through its machine, which would take any other error for the network's failure.
type interrupted struct{ cause error }

func (e interrupted) Error() string { return e.cause.Error() }
func (e interrupted) Unwrap() error { return errInterrupted }

func (s *shadow) interruption() error {
	if s.network.closing.Err() != nil {
		return interrupted{ErrClosing}
	}
	if err := context.Cause(s.ctx); err != nil {
		return interrupted{err}
	}
	return nil
}

// cause returns what is behind an error of the shadow's machine.
func (s *shadow) cause(err error) error {
	if e, ok := errors.AsType[interrupted](err); ok {
		return e.cause
	}
	if err != nil && s.network.closing.Err() != nil {
		return ErrClosing
	}
	return err
}

func (s *shadow) close() {
	all := &s.network.shadows
	all.change(func() { all.open = slices.DeleteFunc(all.open, func(other *shadow) bool { return other == s }) })
	<-s.network.config.shadowRoom
}

func (all *shadows) change(do func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	do()
}

// sparing calls prune with a position that is past neither the given one nor any shadow's origin. No shadow opens meanwhile.
func (all *shadows) sparing(position uint64, prune func(position uint64) error) error {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, s := range all.open {
		position = min(position, s.needs)
	}
	return prune(position)
}
