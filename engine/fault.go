package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/portent-cep/portent/internal/expression"
)

// Fault is something that went wrong in one rule. The engine goes on.
type Fault struct {
	Rule string
	// Time is the engine's clock at that moment.
	Time    time.Time
	Message string
	// Limit is set when something was left undone because of a limit, and unset
	// when an expression failed or an event had no key.
	Limit bool
}

// maxComplaints bounds the different faults that are reported for one rule.
const maxComplaints = 20

// complaint is what makes two of a rule's faults the same. Part is empty for a limit.
type complaint struct{ part, message string }

// complaints is a bounded set.
type complaints map[complaint]struct{}

// add reports whether c is new, and there was room for it. A limit always has room:
// there are few of those, and each means that results are missing.
func (set *complaints) add(c complaint) bool {
	if _, known := (*set)[c]; known || len(*set) >= maxComplaints && c.part != "" {
		return false
	}
	if *set == nil {
		*set = complaints{}
	}
	(*set)[c] = struct{}{}
	return true
}

// laneFault is a fault that is new to its lane.
type laneFault struct {
	complaint
	rule  *rule
	cause *step
}

// Fail counts an expression that failed.
func (r *rule) Fail(part string, err error) { r.failIn(part, nil, err) }

// failIn is Fail for an expression that is at hand.
func (r *rule) failIn(part string, program *expression.Program, err error) {
	r.counts.Failures++
	r.complain(complaint{part, err.Error()})
	if r.observed() {
		defer r.watch.muse()()
		r.watch.Failed(part, program, err)
	}
}

// Unkeyed counts an event that was skipped for want of a key.
func (r *rule) Unkeyed(err error) {
	r.counts.NoKey++
	r.Fail("an event was skipped for want of a key", err)
}

// Exceed counts something that was left undone because of a limit.
func (r *rule) Exceed(message string) {
	if r.watch != nil && r.watch.musing {
		return
	}
	r.counts.OverLimit++
	r.complain(complaint{message: message})
	if r.observed() {
		r.watch.Exceeded(message)
	}
}

func (r *rule) complain(c complaint) {
	if r.heard.add(c) {
		r.lane.faults = append(r.lane.faults, laneFault{c, r, r.lane.cause})
	}
}

// faultLog reports each fault once, in serial order, whichever lanes met it.
type faultLog struct {
	report func(Fault)
	heard  []complaints
}

func (log *faultLog) collect(lanes []*lane) {
	if log.report == nil {
		return
	}
	var faults []laneFault
	for _, l := range lanes {
		faults = append(faults, l.faults...)
	}
	slices.SortStableFunc(faults, func(a, b laneFault) int { return cmp.Or(a.cause.compare(b.cause), a.rule.Index-b.rule.Index) })
	for _, f := range faults {
		if !log.heard[f.rule.Index].add(f.complaint) {
			continue
		}
		fault := Fault{Rule: f.rule.Name, Time: time.UnixMilli(f.cause.time).UTC(), Message: f.message, Limit: f.part == ""}
		if !fault.Limit {
			fault.Message = f.part + ": " + f.message
		}
		log.report(fault)
	}
}
