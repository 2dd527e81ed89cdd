package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/server/internal/folder"
)

func (n *Network) newMachine(options func(*Rules) engine.Options, emit engine.Emit) *machine {
	m := &machine{name: n.Name(), kinds: n.config.Kinds, options: options, partitions: n.partitions}
	m.emit = func(derived []*epn.Event) error {
		m.Derived += int64(len(derived))
		return emit(derived)
	}
	return m
}

// snapshot is a machine's state as JSON, and its engine's snapshot if it has one.
type snapshot struct {
	position   uint64
	head, body []byte
}

func (n *Network) writeSnapshot(m *machine) error {
	s, err := n.capture(m)
	if err != nil {
		return err
	}
	return n.keepSnapshot(s)
}

// capture returns nil if the last snapshot is of the same state.
func (n *Network) capture(m *machine) (*snapshot, error) {
	if m.Position == n.checkpoints.position.Load() {
		return nil, nil
	}
	if !m.partitioned {
		return &snapshot{m.Position, mustJSON(m.state), m.snapshotBody()}, nil
	}
	// The live machine may have been left in the middle of an entry.
	if n.abandoned.Err() != nil {
		return nil, errInterrupted
	}
	s := &snapshot{m.Position, mustJSON(m.state), m.snapshotBody()}
	if m.engine == nil {
		return s, nil
	}
	err := backstage.ErrCutOff
	if s.body != nil {
		err = m.partitions.Save(m.Position)
	}
	if err != nil {
		n.end(err)
	}
	return s, err
}

func (n *Network) keepSnapshot(s *snapshot) error {
	if s == nil {
		return nil
	}
	n.saveIndex()
	if err := n.archive.WriteSnapshot(s.position, s.head, s.body); err != nil {
		return err
	}
	n.checkpoints.noteSnapshot(s.position, n.sizeOf(s))
	return nil
}

// sizeOf counts the partitions' parts too.
func (n *Network) sizeOf(s *snapshot) int64 {
	if n.partitions != nil {
		all, _ := n.archive.Snapshots() // It only spaces the snapshots.
		if i := slices.IndexFunc(all, func(kept folder.Snapshot) bool { return kept.Position == s.position }); i >= 0 {
			return all[i].Size
		}
	}
	return int64(len(s.body))
}

// restore loads the newest good snapshot that is not past a position. With none, it leaves the machine new.
func (n *Network) restore(m *machine, position uint64) error {
	snapshots, err := n.archive.Snapshots()
	if err != nil {
		return err
	}
	for _, s := range slices.Backward(snapshots) {
		if s.Position > position {
			continue
		}
		head, body, err := n.archive.ReadSnapshot(s.Position)
		if errors.Is(err, folder.ErrDamaged) {
			n.log.Warn("passing over a damaged snapshot", "error", err)
			continue
		}
		if err == nil {
			err = m.restore(head, body)
		}
		if err != nil {
			return fmt.Errorf("the snapshot at entry %d: %w", s.Position, err)
		}
		n.checkpoints.noteSnapshot(s.Position, n.sizeOf(&snapshot{s.Position, head, body}))
		break
	}
	if first, _ := n.journal.Bounds(); first > m.Position+1 {
		return fmt.Errorf("the journal starts at entry %d, but no good snapshot up to entry %d reaches that; "+
			"the store may be older than the data folder", first, position)
	}
	return nil
}

func (m *machine) restore(head, body []byte) error {
	if err := json.Unmarshal(head, &m.state); err != nil {
		return err
	}
	network, err := load(m.Source, m.kinds)
	if err != nil {
		return fmt.Errorf("version %d %w", m.Version, err)
	}
	m.rules = &Rules{Version: m.Version, Source: m.Source, Network: network, FromFile: m.FromFile}
	if m.FromFile {
		m.rules.Given = network
	} else if m.FileSource != nil {
		if m.rules.Given, err = load(m.FileSource, m.kinds); err != nil {
			return fmt.Errorf("the last version from a file %w", err)
		}
	}
	return m.restoreBody(body)
}

// replay calls apply for the journal's entries from one position to another.
func (n *Network) replay(from, to uint64, apply func(*entry) error) error {
	if from > to {
		return nil
	}
	for stored, err := range n.journal.Read(from, to) {
		if err != nil {
			return err
		}
		e, err := decodeEntry(stored)
		if err == nil {
			err = apply(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
