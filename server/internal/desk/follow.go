package desk

import (
	"context"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

const (
	// eventsPerRound and itemsPerWrite bound how long a detection waits, and how long the store's other writers do.
	eventsPerRound = 20_000
	itemsPerWrite  = 500
	// saveEvery is how often progress is stored while it is all that changes.
	saveEvery = 30 * time.Second
	// lookAgain is for an entry that the store took before it counted as applied.
	lookAgain = 2 * time.Second
)

// follower is all that a desk holds in memory. After a failure a new one starts from the store.
type follower struct {
	*Desk
	settings *model.Cases
	secret   []byte
	recent   recent
	// watched has the subjects that may have an open case with room for evidence.
	watched map[subject]bool
	// progress is ahead of the store's only while nothing has come of the difference. read is the last entry in recent.
	progress store.DeskProgress
	read     uint64
	saved    time.Time
	// latest is the highest time that the evidence read so far has given, or 0.
	latest int64
}

// follow returns when the settings change.
func (d *Desk) follow(ctx context.Context) (err error) {
	defer func() { d.change(func() { d.failing = err != nil && ctx.Err() == nil }) }()
	f := &follower{Desk: d, settings: d.network.Rules().Model().Cases, watched: map[subject]bool{}, saved: time.Now()}
	if err := f.begin(ctx); err != nil {
		return err
	}
	for ctx.Err() == nil {
		stored := d.network.Stored()
		// The rules are then no older than any entry up to the position.
		position, cursor := d.network.Applied()
		rules := d.network.Rules()
		if f.settings == nil || !reflect.DeepEqual(rules.Model().Cases, f.settings) {
			return nil
		}
		if err := f.round(ctx, rules, position, cursor); err != nil {
			return err
		}
		if f.read < position {
			continue
		}
		select {
		case <-stored:
		case <-d.hurry:
		case <-time.After(lookAgain):
		case <-ctx.Done():
		}
	}
	return nil
}

func (f *follower) begin(ctx context.Context) (err error) {
	if f.secret, f.progress, err = f.store.Begin(ctx); err != nil {
		return err
	}
	f.recent.settings, f.read = f.settings, max(f.progress.HeldFrom, 1)-1
	f.publish(0)
	return f.store.Read(ctx, func(r store.DeskReader) error {
		open, err := r.OpenSubjects(ctx)
		for _, s := range open {
			f.watched[subject([]byte(s))] = true
		}
		return err
	})
}

// publish also forgets as many reopened subjects as have been seen to.
func (f *follower) publish(reopened int) {
	f.change(func() {
		close(f.moved)
		f.reached, f.moved, f.failing, f.reopened = f.progress, make(chan struct{}), false, f.reopened[reopened:]
	})
}

// stretch is what a round has found in the journal.
type stretch struct {
	// touched has the watched subjects with new evidence.
	touched map[subject]bool
	// before is a wall time such that all entries that arrived earlier have been read.
	before int64
	// verdict, if set, was its last entry.
	verdict *sentVerdict
}

// round reads some of the journal up to a position, and then the derived events that came of it, up to a cursor.
func (f *follower) round(ctx context.Context, rules *live.Rules, position uint64, cursor int64) error {
	s, err := f.readJournal(rules, position)
	if err != nil {
		return err
	}
	var reopened []subject
	if f.read >= f.progress.Entry {
		f.change(func() { reopened = f.reopened })
	}
	for _, again := range reopened {
		f.watched[again], s.touched[again] = true, true
	}
	for more := true; more; {
		var found findings
		if found, more, err = f.readDerived(ctx, cursor, s.before); err != nil {
			return err
		}
		if err := f.save(ctx, &found); err != nil {
			return err
		}
		for _, d := range found.detections {
			delete(s.touched, d.subject)
		}
	}
	for some := range slices.Chunk(slices.Collect(maps.Keys(s.touched)), itemsPerWrite) {
		if err := f.save(ctx, &findings{touched: some}); err != nil {
			return err
		}
	}
	if f.read > f.progress.Entry {
		f.progress.Entry, f.progress.HeldFrom = f.read, f.recent.heldFrom(f.read)
		if err := f.save(ctx, &findings{verdict: s.verdict}); err != nil {
			return err
		}
	}
	f.publish(len(reopened))
	return nil
}

func (f *follower) readJournal(rules *live.Rules, position uint64) (stretch, error) {
	f.recent.trim()
	s, l, count := stretch{touched: map[subject]bool{}}, newLayout(rules.Model()), 0
	more := true
	err := f.network.Inputs(f.read+1, position, rules, func(in live.Input) bool {
		f.read, s.before = in.Position, in.At
		isNew := in.Position > f.progress.Entry
		for i := range in.Events {
			e := &in.Events[i]
			if e.Type() != l.kind {
				continue
			}
			if at, given := e.Time(); given {
				f.latest = max(f.latest, at)
			}
			if key := textOf(valueAt(e, l.key)); key != "" {
				who := subjectOf(f.secret, key)
				f.recent.add(&l, e, key, who, in.Position, i, in.At)
				if isNew && f.watched[who] {
					s.touched[who] = true
				}
			}
		}
		if isNew && in.Source == sender {
			s.verdict = f.readVerdict(in)
		}
		count += 1 + len(in.Events)
		more = s.verdict == nil && count < eventsPerRound
		return more
	})
	if more || f.read == position {
		f.read, s.before = max(f.read, position), math.MaxInt64
	}
	return s, err
}

// readDerived moves the cursor over the next derived events, up to another, that were received before a time.
func (f *follower) readDerived(ctx context.Context, through, before int64) (found findings, more bool, err error) {
	p := &f.progress
	if p.Cursor >= through {
		return found, false, nil
	}
	types := []string{f.settings.Totals.Event}
	for _, d := range f.settings.Detections {
		types = append(types, d.Name)
	}
	page, err := f.network.Derived(ctx, store.Query{After: p.Cursor, Types: types, Limit: itemsPerWrite})
	if err != nil {
		return found, false, err
	}
	p.Missed, found.missed = p.Missed+page.Missed, page.Missed > 0
	for _, e := range page.Events {
		if e.Cursor > through || e.Received >= before {
			p.Cursor = e.Cursor - 1
			return found, false, nil
		}
		f.readEvent(&found, e)
	}
	p.Cursor = page.Next
	return found, len(page.Events) > 0, nil
}

// save stores findings with the progress, in one transaction.
func (f *follower) save(ctx context.Context, found *findings) error {
	if found.isEmpty() && time.Since(f.saved) < saveEvery {
		return nil
	}
	f.saved = time.Now()
	return f.store.Write(ctx, func(w *store.DeskWriter) error {
		err := f.gather(ctx, w, found)
		if err == nil {
			err = w.AddTotals(ctx, found.totals)
		}
		if err == nil && found.verdict != nil {
			err = f.restore(ctx, w, found.verdict)
		}
		w.DeskProgress = f.progress
		return err
	})
}
