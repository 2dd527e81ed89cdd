package journal

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/portent-cep/portent/server/internal/disk/disktest"
)

// trial drives a journal on a faulty disk, beside a model of what it must hold.
type trial struct {
	*testing.T
	label   string
	files   *disktest.FS
	journal *Journal // nil after a failed Open
	kept    []string // all that was acknowledged, from position 1
	doubted []string // the group that a crash may or may not bring back
	pruned  uint64   // entries up to here may be gone
	serial  int
}

func (r *trial) options(files *disktest.FS) Options {
	return Options{Files: files, SegmentSize: 200, AtLeast: uint64(len(r.kept))}
}

func (r *trial) allow(err error) {
	r.Helper()
	if err != nil && !errors.Is(err, syscall.ENOSPC) {
		r.Fatalf("%s: the error hides its cause: %v", r.label, err)
	}
}

// restart opens the journal without closing it, as after a kill.
func (r *trial) restart() {
	var err error
	r.journal, _, err = Open("j", r.options(r.files))
	if r.allow(err); err == nil {
		if _, last := r.journal.Bounds(); last > uint64(len(r.kept)) {
			r.kept = append(r.kept, r.doubted...)
		}
		r.doubted = nil
	}
}

func (r *trial) append(sizes ...int) error {
	if r.journal == nil {
		if r.restart(); r.journal == nil {
			return syscall.ENOSPC
		}
	}
	var texts []string
	for _, size := range sizes {
		r.serial++
		texts = append(texts, fmt.Sprint(r.serial, ":", strings.Repeat("x", size)))
	}
	err := r.journal.Append(group(texts...))
	switch r.allow(err); {
	case err == nil:
		r.kept, r.doubted = append(r.kept, texts...), nil
	case errors.Is(err, ErrInDoubt):
		r.doubted = texts
	}
	return err
}

func (r *trial) prune(how func(*Journal, uint64) error, through int) {
	if r.journal != nil {
		r.pruned = max(r.pruned, uint64(min(through, len(r.kept))))
		r.allow(how(r.journal, uint64(through)))
	}
}

// check holds the running journal, and a few that a power cut might leave, against the model.
func (r *trial) check() {
	r.Helper()
	before := r.files.Before
	r.files.Before = nil
	defer func() { r.files.Before = before }()
	if r.journal != nil {
		r.compare(r.journal, nil)
	}
	for range 3 {
		j, _, err := Open("j", r.options(r.files.Crash()))
		if err != nil {
			r.Fatalf("%s: after a power cut: %v", r.label, err)
		}
		r.compare(j, r.doubted)
	}
}

func (r *trial) compare(j *Journal, doubted []string) {
	r.Helper()
	first, _ := j.Bounds()
	if first > r.pruned+1 {
		r.Fatalf("%s: starts at %d, but was pruned only to %d", r.label, first, r.pruned)
	}
	got, want := readAll(r, j), r.kept[first-1:]
	if !slices.Equal(got, want) && !slices.Equal(got, slices.Concat(want, doubted)) {
		r.Fatalf("%s: holds %.8q, want %.8q and perhaps %.8q", r.label, got, want, doubted)
	}
}

// heal checks that the journal goes on once the disk is well.
func (r *trial) heal() {
	r.Helper()
	r.files.Before = nil
	if err := r.append(1); err != nil {
		r.Fatalf("%s: on a sound disk: %v", r.label, err)
	}
	r.check()
	var size int64
	r.restart()
	for _, data := range r.files.Contents() {
		size += int64(len(data))
	}
	if r.journal.Size() != size {
		r.Fatalf("%s: Size is %d, and the files have %d bytes", r.label, r.journal.Size(), size)
	}
}

// TestFaultAtEveryStep fails one step, a few, or all from there on, which is a crash at that step.
func TestFaultAtEveryStep(t *testing.T) {
	for _, count := range []int{1, 2, 3, math.MaxInt} {
		for skip := 0; ; skip++ {
			r := &trial{T: t, label: fmt.Sprintf("%d faults after %d steps", count, skip), files: disktest.New(uint64(skip))}
			failed := r.files.Fail(skip, count, syscall.ENOSPC)
			add := func(sizes ...int) func() { return func() { _ = r.append(sizes...) } }
			for _, act := range []func(){
				add(5), add(0, 200), add(2 * bufferSize), add(200), add(1), add(1), r.restart, add(1),
				func() { r.prune((*Journal).Prune, 4) },
				func() { r.prune((*Journal).Trim, 6) }, add(1), add(1),
				func() { r.prune((*Journal).Trim, 10) }, add(1),
			} {
				act()
				if count == 1 && r.doubted != nil {
					t.Fatalf("%s: a single fault left a group in doubt", r.label)
				}
				if failed() {
					r.check()
				}
			}
			r.heal()
			if !failed() {
				break
			}
		}
	}
}

func TestRandomHistories(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := &trial{T: t, label: fmt.Sprint("seed ", seed), files: disktest.New(seed)}
		for range 60 {
			r.files.Before = nil
			if random.IntN(3) == 0 {
				r.files.Fail(random.IntN(12), 1+random.IntN(5), syscall.ENOSPC)
			}
			switch random.IntN(10) {
			case 0:
				r.restart()
			case 1:
				r.files = r.files.Crash()
				r.restart()
			case 2:
				r.prune((*Journal).Prune, random.IntN(len(r.kept)+1))
			case 3:
				r.prune((*Journal).Trim, len(r.kept)-random.IntN(min(len(r.kept), 6)+1))
			default:
				_ = r.append([]int{random.IntN(80), 0, random.IntN(9)}[:1+random.IntN(3)]...)
			}
			r.check()
		}
		r.heal()
	}
}

func TestGroupIsTakenBackWithoutTruncate(t *testing.T) {
	files := disktest.New(1)
	j := mustOpen(t, "j", Options{Files: files})
	syncs := 0
	files.Before = func(step, _ string) error {
		if step == "sync" {
			syncs++
		}
		if step == "sync" && syncs == 1 || step == "truncate" {
			return errors.New("bad disk")
		}
		return nil
	}
	const file = "j/00000000000000000001.journal"
	wantError(t, j.Append(group("a:")), ErrInDoubt,
		"sync "+file+": bad disk; the failed write could not be taken back: truncate "+file+": bad disk")
	wantEntries(t, mustOpen(t, "j", Options{Files: files.Crash()}), "")

	files.Before = nil
	must(t, j.Close())
	if size := len(files.Crash().Contents()[segmentPath(1)]); size != segmentHeaderSize {
		t.Errorf("Close left %d bytes", size)
	}
}
