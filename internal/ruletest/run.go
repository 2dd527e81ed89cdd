package ruletest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/portent-cep/portent/engine"
	"github.com/portent-cep/portent/epn"
	"github.com/portent-cep/portent/internal/backstage"
	"github.com/portent-cep/portent/internal/event"
	"github.com/portent-cep/portent/internal/model"
	"github.com/portent-cep/portent/internal/table"
)

// Options may be left out.
type Options struct {
	// Only picks cases by name.
	Only   *regexp.Regexp
	Limits engine.Limits
}

// Bounds on what one check has to judge.
const (
	maxOutputs     = 100_000
	maxOutputBytes = 64 << 20
)

var errFlood = errors.New("more than 100,000 events, or 64 MiB, were derived with no check between; check more often, or wait less long")

// Run compiles the file and, if it has no problem, runs each case on a fresh engine. When
// ctx ends, the cases that are left fail with its cause.
func (f *File) Run(ctx context.Context, network *epn.Network, options Options) *Report {
	checked := (*model.Sealed)(network).Open()
	report := NewReport()
	cases, problems := compile(f, checked)
	if len(problems) > 0 {
		report.Problems = problems
		return report
	}
	report.Passed = true
	fired, failures := map[string]bool{}, 0
	for _, c := range cases {
		if options.Only != nil && !options.Only.MatchString(c.name) {
			continue
		}
		r := &runner{ctx: ctx, fired: fired, result: &Case{Name: c.name, Line: c.line, Failures: []Failure{}}}
		r.run(c, network, options.Limits)
		if failures += len(r.result.Failures); failures > maxFileFailures && len(r.result.Failures) > 0 {
			first := r.result.Failures[0]
			r.result.Failures = []Failure{{Line: first.Line, Kind: first.Kind, Message: first.Message}}
		}
		r.result.Passed = len(r.result.Failures) == 0
		report.Passed, report.Cases = report.Passed && r.result.Passed, append(report.Cases, r.result)
	}
	for _, r := range checked.Rules {
		if !fired[r.Name] {
			report.Silent = append(report.Silent, r.Name)
		}
	}
	return report
}

// runner runs one case.
type runner struct {
	ctx    context.Context //nolint:containedctx // A runner lives for one call.
	engine *engine.Engine
	fired  map[string]bool
	result *Case

	line int
	// outputs and faults are those since the last check, and bytes counts what the outputs hold.
	outputs []output
	faults  []fault
	bytes   int
}

func (r *runner) run(c *testCase, network *epn.Network, limits engine.Limits) {
	r.line = c.line
	err := context.Cause(r.ctx)
	if err == nil {
		onFault := func(f engine.Fault) { r.faults = append(r.faults, fault{f, r.line}) }
		r.engine = engine.New(network, engine.Options{Shards: 1, Limits: limits, OnFault: onFault})
		defer r.noteFired()
	}
	for i := 0; i < len(c.steps) && err == nil; i++ {
		r.line = c.steps[i].line
		err = cmp.Or(r.take(&c.steps[i]), context.Cause(r.ctx))
	}
	if err != nil {
		new(check).judgeFaults(r.faults, r.result)
		r.result.fail(Failure{Line: r.line, Kind: "stopped", Message: fmt.Sprint("the case was stopped: ", err)})
	}
}

// noteFired goes by the engine's counts, since internal events are not output.
func (r *runner) noteFired() {
	for _, rule := range r.engine.Stats().Rules {
		r.fired[rule.Name] = r.fired[rule.Name] || rule.Derived > 0
	}
}

func (r *runner) take(s *step) error {
	now := time.UnixMilli(s.clock.now)
	switch _, begun := r.engine.Now(); {
	case s.event != nil:
		_, err := r.engine.Apply([]*epn.Event{(*epn.Event)(s.event)}, r.emit)
		return err
	case s.startup:
		return r.engine.ApplyAt(now, nil, r.emit)
	case begun:
		if err := r.engine.AdvanceTo(now, r.emit); err != nil {
			return err
		}
	}
	switch {
	case s.change != nil:
		tables, err := (*table.Set)(r.engine.Tables()).Apply(s.change)
		if err != nil {
			return err
		}
		r.engine.SetTables((*epn.Tables)(tables))
	case s.check != nil:
		s.check.judgeFaults(r.faults, r.result)
		s.check.judge(r.ctx, s.clock, r.outputs, r.result)
		r.outputs, r.faults, r.bytes = nil, nil, 0
	}
	return nil
}

func (r *runner) emit(derived []*epn.Event) error {
	for i, origin := range backstage.Of(r.engine).Origins(derived) {
		e := (*event.Event)(derived[i])
		r.outputs = append(r.outputs, output{e, origin.Rule, r.line})
		r.bytes += table.Size(e.Slots())
	}
	if len(r.outputs) > maxOutputs || r.bytes > maxOutputBytes {
		return errFlood
	}
	return context.Cause(r.ctx)
}
