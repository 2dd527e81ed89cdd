package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/portent-cep/portent/engine/internal/plan"
	"github.com/portent-cep/portent/internal/window"
	"github.com/portent-cep/portent/internal/wire"
)

// section is a rule's in a snapshot, taken apart by key.
type section struct {
	// head has the startup time and the absolute timers.
	head   []byte
	open   []window.Saved
	hushes []hush
	rule   *rule
}

func (s section) bytes() []byte {
	w := wire.Writer{Bytes: slices.Clone(s.head)}
	if saveOpen(s.open, &w); s.rule.Suppress > 0 {
		s.rule.saveHushes(s.hushes, &w)
	}
	return w.Bytes
}

// sorter divides sections among partitions, and joins them. It finds where a body ends with an engine of its own, which keeps nothing.
type sorter struct {
	*Engine
	partitions int
}

func (e *Engine) newSorter(partitions int) sorter {
	s := sorter{newEngine(e.network, e.plan, Options{Shards: 1, Limits: e.limits}), partitions}
	s.intake.watermark = e.intake.watermark
	return s
}

// read leaves out the suppressions that are over.
func (s sorter) read(rule int, saved []byte) (section, error) {
	r, from := s.rules[rule][0], &wire.Reader{Bytes: saved}
	r.env.Now = s.intake.watermark
	from.Int()
	r.tracker.LoadTimers(from)
	parsed := section{head: saved[:len(saved)-len(from.Bytes)], rule: r}
	for n := from.Count(); n > 0 && from.Err == nil; n-- {
		key, opening := r.group.keyer.Load(from), window.LoadOpening(from)
		body := from.Bytes
		r.tracker.Skip(from)
		parsed.open = append(parsed.open, window.Saved{Key: key, Opening: opening, Body: body[:len(body)-len(from.Bytes)]})
	}
	if r.Suppress > 0 {
		for n := from.Count(); n > 0 && from.Err == nil; n-- {
			if h := r.loadHush(from); h.until > r.env.Now {
				parsed.hushes = append(parsed.hushes, h)
			}
		}
	}
	from.Require(len(from.Bytes) == 0)
	return parsed, from.Err
}

func (s sorter) partOf(rule int, whole section, partition int) section {
	split, part := s.rules[rule][0].lane.unit.Spread == plan.ByKey, section{head: whole.head, rule: whole.rule}
	owns := func(key window.Key) bool {
		return split && shardAmong(key.Hash(), s.partitions) == partition || !split && partition == 0
	}
	for _, saved := range whole.open {
		if owns(saved.Key) {
			part.open = append(part.open, saved)
		}
	}
	for _, h := range whole.hushes {
		if owns(h.key) {
			part.hushes = append(part.hushes, h)
		}
	}
	return part
}

// join takes from each part only its own keys, since a part may be a whole snapshot's.
func (s sorter) join(rule int, parts [][]byte) (whole section, err error) {
	if s.rules[rule][0].lane.unit.Spread != plan.ByKey {
		parts = parts[:1]
	}
	for partition, saved := range parts {
		part, err := s.read(rule, saved)
		if err != nil {
			return section{}, err
		}
		part = s.partOf(rule, part, partition)
		whole = section{part.head, append(whole.open, part.open...), append(whole.hushes, part.hushes...), part.rule}
	}
	return whole, nil
}

func (e insider) Join(home []byte, parts [][]byte) ([]byte, error) {
	if len(parts) == 0 {
		return nil, errors.New("the snapshot has no parts")
	}
	var readers []*wire.Reader
	sections := e.newSorter(len(parts))
	// The home's comes last, and so leaves its clock.
	for _, snapshot := range append(slices.Clip(parts), home) {
		r, err := openSnapshot(snapshot)
		if err != nil {
			return nil, err
		}
		sections.started, sections.intake.held = r.Bool(), nil
		if err := sections.intake.load(r); err != nil {
			return nil, err
		}
		r.Require(r.Count() == len(e.rules))
		readers = append(readers, r)
	}
	w := sections.beginSnapshot()
	for i, copies := range e.rules {
		saved := make([][]byte, len(readers))
		for j, r := range readers {
			r.Require(version{r.Text(), r.Text()} == versionOf(copies[0].Rule.Rule))
			if saved[j] = r.Block(); r.Err != nil {
				return nil, errors.New("the parts of the snapshot do not fit the network")
			}
		}
		w.Text(copies[0].Name)
		if w.Block(copies[0].Meaning[:]); copies[0].Windowless {
			w.Block(nil)
			continue
		}
		whole, err := sections.join(i, saved[:len(parts)])
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", copies[0].Name, err)
		}
		w.Block(whole.bytes())
	}
	tables := readers[len(parts)].Bytes
	return seal(append(w.Bytes, tables...)), nil
}
