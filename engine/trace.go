package engine

// tracer is set in an engine that explains.
type tracer struct{}
