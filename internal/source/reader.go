// Package source turns a stream of bytes, in any input format, into batches of events.
//
// One goroutine cuts the stream into records and copies them into batches. A goroutine
// for each core decodes batches, and Next hands them over in their first order. Only
// a few batches are under way at once, so a slow caller slows the reading.
// Where that would cost more than it saves, Next does it all.
package source

import (
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/portent-cep/portent/internal/codec"
	"github.com/portent-cep/portent/internal/model"
)

// maxDecoders is more than the one goroutine that cuts records can keep busy.
const maxDecoders = 16

// Reader decodes ahead of its caller, on all cores. It is not safe for concurrent use.
type Reader struct {
	plan *plan
	// Each batch goes into both ordered and work, and comes back by spares.
	ordered, work, spares chan *Batch
	// alone is the input if the caller's goroutine does all the work, and else nil.
	alone *window
	// err is set before ordered is closed.
	err       error
	closed    chan struct{}
	closeOnce sync.Once

	tally   Tally
	packets packetCounter
	// said has the topics of the warnings so far.
	said     map[string]bool
	anyTimed bool
	// accounted is set once there has been an event, a refusal or a warning of neither.
	accounted bool
}

// NewReader starts reading input, whose file is called name, or "-". It waits for as
// much of the input as shows its format. The error says why the input as a whole
// cannot be read.
func NewReader(name string, input io.Reader, network *model.Network, options Options) (*Reader, error) {
	if err := options.Check(network); err != nil {
		return nil, err
	}
	j := &job{Options: options, name: name, network: network, in: newWindow(input)}
	plan, err := j.plan()
	if err != nil {
		if j.in.failed() {
			err = j.in.err
		}
		return nil, err
	}
	decoders := min(runtime.GOMAXPROCS(0), maxDecoders)
	ahead := decoders + 1
	r := &Reader{
		plan:    plan,
		ordered: make(chan *Batch, ahead),
		work:    make(chan *Batch, ahead+1),
		spares:  make(chan *Batch, ahead+2),
		closed:  make(chan struct{}),
		tally:   codec.NewTally(),
		packets: packetCounter{generators: make([]numbering, options.Senders())},
		said:    map[string]bool{},
	}
	if plan.blocks && (plan.cheap || decoders == 1) {
		r.alone = j.in
		return r, nil
	}
	go r.feed(j.in)
	for range decoders {
		go r.decodeBatches()
	}
	return r, nil
}

// Next returns the next batch in the input's order, and io.EOF after the last. If the
// input fails, it returns the whole records before the failure, then the error.
func (r *Reader) Next() (*Batch, error) {
	b, ok := r.nextDecoded()
	if !ok && !r.accounted && errors.Is(r.err, io.EOF) {
		r.plan.warnOfNoEvent()
		r.accounted = true
	}
	switch {
	case ok:
		r.accounted = r.accounted || len(b.Events)+len(b.Refused) > 0
	case len(r.plan.warnings) > 0:
		b = r.newBatch()
	default:
		return nil, r.err
	}
	b.decoder.MoveCounts(r.tally)
	for _, number := range b.packets {
		r.packets.add(number)
	}
	b.Warnings, r.plan.warnings = r.plan.warnings, nil
	for _, w := range b.decoder.Warnings {
		if !r.said[w.Topic] {
			r.said[w.Topic] = true
			b.Warnings = append(b.Warnings, w.Text)
		}
	}
	r.anyTimed = r.anyTimed || b.Times.Never || b.doubtFirstDates(r.plan.isTable)
	return b, nil
}

func (r *Reader) nextDecoded() (*Batch, bool) {
	if r.alone != nil {
		return r.readAlone()
	}
	b, ok := <-r.ordered
	if ok {
		<-b.decoded
	}
	return b, ok
}

// Close stops the reader's goroutines. It does not wait for a read of the input that
// is under way; they end when that does.
func (r *Reader) Close() { r.closeOnce.Do(func() { close(r.closed) }) }

// Tally counts accepted events by "Type.attribute".
type Tally = codec.Tally

// Tally covers the batches that Next has returned. Its maps change with each further one.
func (r *Reader) Tally() Tally { return r.tally }

// Packets covers the same batches.
func (r *Reader) Packets() Packets { return r.packets.Packets }
