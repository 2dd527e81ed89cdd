package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/table"
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// A snapshot is, in the encodings of package wire:
//
//	magic | format | the clock and the counters | the held events, in order | the rules | the tables, if any | CRC-32C of all that
//
// A rule is its name, its meaning, and a section that can be skipped whole: its
// startup time, its absolute timers, then each key, opening and body of what is open, oldest first,
// and if the rule has suppress, what that holds back.
const (
	snapshotMagic  = "Portent state\n"
	snapshotFormat = 1
	// usualOpening is about the size of a saved opening.
	usualOpening = 32
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Snapshot returns the engine's state. The bytes do not depend on the number of
// shards. It returns nil if an error has stopped the engine, whose state is then incomplete.
func (e *Engine) Snapshot() []byte {
	if e.stopped == nil && e.remote != nil {
		e.stopped = e.remote.prepareSave()
	}
	if e.stopped != nil {
		return nil
	}
	if t := e.tracer; t != nil {
		t.snapshotting = true
		defer func() { t.snapshotting = false }()
	}
	w := e.beginSnapshot()
	var section wire.Writer
	for _, copies := range e.rules {
		section.Bytes = section.Bytes[:0]
		saveRule(copies, &section)
		w.Text(copies[0].Name)
		w.Block(copies[0].Meaning[:])
		w.Block(section.Bytes)
	}
	e.tables.Save(w)
	return seal(w.Bytes)
}

func (e *Engine) beginSnapshot() *wire.Writer {
	w := &wire.Writer{Bytes: []byte(snapshotMagic)}
	w.Uint(snapshotFormat)
	w.Bool(e.started)
	e.intake.save(w)
	w.Count(len(e.rules))
	return w
}

func seal(snapshot []byte) []byte {
	return binary.LittleEndian.AppendUint32(snapshot, crc32.Checksum(snapshot, castagnoli))
}

func (in *intake) save(w *wire.Writer) {
	w.Int(in.greatest)
	w.Int(in.watermark)
	w.Uint(in.arrived)
	w.Uint(in.numbered)
	w.Count(len(in.held))
	// A sorted heap is still a heap.
	slices.SortFunc(in.held, func(a, b heldEvent) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.arrival, b.arrival))
	})
	for _, held := range in.held {
		w.Uint(held.arrival)
		w.Event(held.event)
	}
}

func saveRule(copies []*rule, w *wire.Writer) {
	if copies[0].Windowless {
		return
	}
	w.Int(copies[0].startup)
	// A rule with absolute timers has one copy.
	copies[0].tracker.SaveTimers(w)
	open := copies[0].tracker.Save()
	for _, r := range copies[1:] {
		open = append(open, r.tracker.Save()...)
	}
	if saveOpen(open, w); copies[0].Suppress > 0 {
		if copies[0].observed() {
			copies[0].endHushes(copies[0].lane.engine.intake.watermark)
		}
		saveSuppressions(copies, w)
	}
}

func saveOpen(open []window.Saved, w *wire.Writer) {
	size := 0
	for i := range open {
		size += len(open[i].Key.Text) + len(open[i].Body) + usualOpening
	}
	w.Bytes = slices.Grow(w.Bytes, size)
	slices.SortFunc(open, func(a, b window.Saved) int { return a.Opening.Compare(&b.Opening.Stamp) })
	w.Count(len(open))
	for _, saved := range open {
		saved.Key.Save(w)
		saved.Opening.Save(w)
		w.Bytes = append(w.Bytes, saved.Body...)
	}
}

// Restore returns an engine that goes on from a Snapshot. The network must have
// the same rules, with the same meaning, and the same tables. The options may differ.
func Restore(network *epn.Network, snapshot []byte, options Options) (*Engine, error) {
	r, err := openSnapshot(snapshot)
	if err != nil {
		return nil, err
	}
	e := New(network, options)
	e.started = r.Bool()
	if err := e.intake.load(r); err != nil {
		return nil, err
	}
	if err := e.loadRules(r); err != nil {
		return nil, err
	}
	tables, err := table.Load(r, e.network.Tables)
	if err != nil {
		return nil, err
	}
	if e.useTables(tables); !r.Require(len(r.Bytes) == 0) {
		return nil, r.Err
	}
	if e.remote != nil {
		if err := e.remote.resume(); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func openSnapshot(snapshot []byte) (*wire.Reader, error) {
	body, ok := bytes.CutPrefix(snapshot, []byte(snapshotMagic))
	if !ok {
		return nil, errors.New("this is not a snapshot of Portent's")
	}
	if len(body) <= crc32.Size {
		return nil, wire.ErrDamaged
	}
	end := len(snapshot) - crc32.Size
	r := &wire.Reader{Bytes: snapshot[len(snapshotMagic):end]}
	if format := r.Uint(); format > snapshotFormat {
		return nil, fmt.Errorf("the snapshot has format %d, and this Portent reads up to %d; use a newer one", format, snapshotFormat)
	}
	r.Require(crc32.Checksum(snapshot[:end], castagnoli) == binary.LittleEndian.Uint32(snapshot[end:]))
	return r, r.Err
}

func (in *intake) load(r *wire.Reader) error {
	in.greatest, in.watermark, in.arrived, in.numbered = r.Int(), r.Int(), r.Uint(), r.Uint()
	r.Require(in.greatest <= event.MaxDate && in.watermark <= endOfTime)
	for range r.Count() {
		arrival, e := r.Uint(), r.Event(in.network.Types.Lookup)
		if e == nil {
			return errors.New("the snapshot holds a waiting event that does not fit the network's event types")
		}
		at, timed := e.Time()
		r.Require(timed && at > in.watermark && event.MinDate <= at && at <= in.greatest)
		in.held.add(heldEvent{e.Clone(), at, arrival})
	}
	return r.Err
}

func (e *Engine) loadRules(r *wire.Reader) error {
	missing := map[string][]*rule{}
	for _, copies := range e.rules {
		missing[copies[0].Name] = copies
	}
	for range r.Count() {
		name, meaning, section := r.Text(), r.Block(), r.Block()
		copies := missing[name]
		switch {
		case r.Err != nil:
			return r.Err
		case copies == nil:
			return fmt.Errorf("the snapshot has a rule %s, and the network has not", name)
		case !bytes.Equal(meaning, copies[0].Meaning[:]):
			return fmt.Errorf("rule %s has changed since the snapshot", name)
		}
		delete(missing, name)
		if err := e.loadRule(copies, &wire.Reader{Bytes: section}); err != nil {
			return fmt.Errorf("rule %s: %w", name, err)
		}
	}
	for _, planned := range e.plan.Rules {
		if missing[planned.Name] != nil {
			return fmt.Errorf("the network has a rule %s, and the snapshot has not", planned.Name)
		}
	}
	return r.Err
}

func (e *Engine) loadRule(copies []*rule, from *wire.Reader) error {
	if copies[0].Windowless || copies[0].leftOut() {
		return nil
	}
	startup := from.Int()
	from.Require(!e.started || event.MinDate <= startup && startup <= e.intake.watermark)
	for _, r := range copies {
		r.startup, r.env.Now = startup, e.intake.watermark
	}
	copies[0].tracker.LoadTimers(from)
	last := window.Stamp{Time: startup}
	for n := from.Count(); n > 0; n-- {
		key, opening := copies[0].group.keyer.Load(from), window.LoadOpening(from)
		if !from.Require(e.started && last.Compare(&opening.Stamp) <= 0 && opening.Time <= e.intake.watermark) {
			break
		}
		last = opening.Stamp
		if !copies[0].shares(key) {
			copies[0].tracker.Skip(from)
			continue
		}
		r := copies[copies[0].lane.unit.shardOf(key.Hash())]
		r.group.store.Select(key, key.Hash())
		r.tracker.Load(opening, from)
	}
	if copies[0].Suppress > 0 {
		loadSuppressions(copies, from)
	}
	if from.Require(len(from.Bytes) == 0) {
		for _, r := range copies {
			r.tracker.Loaded()
		}
	}
	return from.Err
}
