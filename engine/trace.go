package engine

import "github.com/portent-cep/portent/epn"

// tracer is set in an engine that explains.
type tracer struct{}

func newTracer(Options) *tracer { return nil }

func (t *tracer) arriving(*Engine, []*epn.Event) {}
