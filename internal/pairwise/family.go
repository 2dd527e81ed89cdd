package pairwise

import (
	"fmt"
	"time"
)

// Family is the members at hand. Its zero value has this machine's processors alone. It
// is safe for concurrent use, and its fields do not change once it is in use.
type Family struct {
	Devices []Device
	// Workers bounds the goroutines that share one window. Zero means one for each core.
	Workers int
	// Observe, if set, hears of each attempt at a window, on the goroutine that asked for it.
	Observe func(Attempt)
	// Stopwatch, if set, times the attempts. No row depends on it.
	Stopwatch func() time.Duration
}

// Job is a window, and what a rule wants of it.
type Job struct {
	Rule, Implementation string
	Window               *Window
	Want
}

// Attempt is one member's try at a Job. Its Window is valid only while it is being observed.
type Attempt struct {
	*Job
	Member string
	// Err says why the member was missing or failed. The next Attempt is then this machine's.
	Err  error
	Took time.Duration
	// Judged counts the pairs that were computed again in float64.
	Judged int
}

// Result has the rows of a Job, ordered by A and then B.
type Result struct {
	Rows []Pair
	// Member found them. If it stood in for another, Trouble says why.
	Member  string
	Trouble error
}

// Compute does a job. Whatever becomes of a device, the rows are the same.
func (f *Family) Compute(job *Job) Result {
	member, trouble := f.Choose(job.Implementation, job.Window)
	if job.Window.Pairs() == 0 {
		return Result{Member: member.Name(), Trouble: trouble}
	}
	if trouble != nil && f.Observe != nil {
		f.Observe(Attempt{Job: job, Member: job.Implementation, Err: trouble})
	}
	rows, err := f.attempt(member, job)
	if err != nil {
		trouble = fmt.Errorf("%s failed: %w", member.Name(), err)
		if _, remote := member.(Device); remote {
			member = f.fastest()
			rows, err = f.attempt(member, job)
		}
	}
	if err != nil {
		member = NewPortable(f.Workers)
		rows, _ = f.attempt(member, job)
	}
	return Result{rows, member.Name(), trouble}
}

// Choose returns the member that would be tried first, and an error if it is only a stand-in.
func (f *Family) Choose(implementation string, w *Window) (Member, error) {
	if implementation == Portable {
		return NewPortable(f.Workers), nil
	}
	for _, d := range f.Devices {
		if implementation != SIMD && d.Serves(implementation, w) {
			return d, nil
		}
	}
	local := f.fastest()
	switch {
	case implementation == Auto || implementation == local.Name():
		return local, nil
	case implementation == SIMD:
		return local, fmt.Errorf("%s needs a processor with AVX2 or AVX-512", SIMD)
	}
	return local, fmt.Errorf("no %s is at hand", implementation)
}

func (f *Family) fastest() Member { return Locals(f.Workers)[0] }

func (f *Family) attempt(member Member, job *Job) ([]Pair, error) {
	began, s := f.now(), newSieve(job.Window, job.Want)
	var rows []Pair
	err := member.Screen(job.Window, s)
	if err == nil {
		rows, err = s.finish(f.Workers)
	}
	if f.Observe != nil {
		f.Observe(Attempt{Job: job, Member: member.Name(), Err: err, Took: f.now() - began, Judged: s.judged})
	}
	return rows, err
}

func (f *Family) now() time.Duration {
	if f.Stopwatch == nil {
		return 0
	}
	return f.Stopwatch()
}
