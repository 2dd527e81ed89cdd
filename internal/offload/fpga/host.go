// Package fpga is the host's side of the design in the fpga folder. It rounds a window to the design's
// words, streams it over the link, and scales the replies. It also runs the design under Verilator.
package fpga

import (
	"fmt"
	"io"
	"sync"

	"github.com/portent-cep/portent/internal/pairwise"
)

// Host is the pairwise.Member that drives the design. It computes one window at a time.
type Host struct {
	mu sync.Mutex
	link
}

// Attach takes the link to a design that has just been reset.
func Attach(port io.ReadWriter) (*Host, error) {
	h, name := &Host{link: link{port: port}}, ""
	h.ask(opIdentify, len(identity), func(reply []byte) { name = string(reply) })
	if h.flush(); h.err == nil && name != identity {
		return nil, fmt.Errorf("the design identifies itself as %q, not %q", name, identity)
	}
	h.askSums(func([lanes]int64) {})
	h.askTotal(pairwise.MaxBins, func(int64) {})
	h.flush()
	return h, h.err
}

// Name is pairwise.FPGA.
func (*Host) Name() string { return pairwise.FPGA }

// Screen offers every pair that the cut keeps. Ranking them is left to the sink.
func (h *Host) Screen(w *pairwise.Window, sink pairwise.Sink) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case !w.Measure.Binned():
		h.multiply(w, sink)
	case w.Length > maxSamples:
		return fmt.Errorf("the histogram unit counts at most %d samples, and this window has %d", maxSamples, w.Length)
	default:
		h.count(w, sink)
	}
	return h.err
}
