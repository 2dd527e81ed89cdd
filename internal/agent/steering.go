package agent

// Steering is the Logic of a controller. It expects to hear what rules make of its own output, and
// keeps state only for the keys that it declares, so neither a cycle nor the lack of a bound draws a warning.
type Steering interface {
	Steers()
}
