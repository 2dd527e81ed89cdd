package source

import (
	"errors"
	"io"
	"time"

	"github.com/portent-cep/portent/internal/codec"
)

// patience is how long a record may wait for more input to fill its batch.
const patience = 10 * time.Millisecond

var errClosed = errors.New("the reader is closed")

// feeder cuts the input into batches and hands each to the decoders. Its goroutine
// owns it, except while that waits in Read: then the timer may send the batch.
type feeder struct {
	*Reader
	source io.Reader
	batch  *Batch
	due    time.Time

	timer *time.Timer
	// timedOut gets a value when the timer has sent the batch.
	timedOut chan struct{}
}

func (r *Reader) feed(in *window) {
	f := &feeder{Reader: r, source: in.source, timedOut: make(chan struct{}, 1)}
	in.source = f
	next := r.plan.next
	if r.plan.blocks {
		next = in.nextBlock
	}
	for record, ok := next(); ok; record, ok = next() {
		if f.batch == nil {
			f.batch, f.due = r.newBatch(), time.Now().Add(patience)
		}
		if f.batch.add(record) {
			f.send()
		}
	}
	f.send()
	r.err = in.err
	close(r.work)
	close(r.ordered)
}

// Read stands between the window and its source, to keep what is already read from
// waiting on a slow one.
func (f *feeder) Read(p []byte) (int, error) {
	if f.isClosed() {
		return 0, errClosed
	}
	if f.batch == nil {
		return f.source.Read(p)
	}
	// A goroutine that only lost its turn on a core should still fill its batch.
	wait := max(time.Until(f.due), patience/100)
	if f.timer == nil {
		f.timer = time.AfterFunc(wait, func() {
			f.send()
			f.timedOut <- struct{}{}
		})
	} else {
		f.timer.Reset(wait)
	}
	n, err := f.source.Read(p)
	if !f.timer.Stop() {
		<-f.timedOut
	}
	return n, err
}

func (f *feeder) send() {
	if f.batch == nil {
		return
	}
	select {
	case f.ordered <- f.batch:
		f.work <- f.batch
	case <-f.closed:
	}
	f.batch = nil
}

func (r *Reader) newBatch() *Batch {
	select {
	case b := <-r.spares:
		return b
	default:
		return &Batch{decoder: codec.NewDecoder(r.plan.settings), decoded: make(chan struct{}, 1), spares: r.spares}
	}
}

func (r *Reader) decodeBatches() {
	for b := range r.work {
		r.decode(b)
		b.decoded <- struct{}{}
	}
}

func (r *Reader) decode(b *Batch) {
	if r.plan.blocks {
		b.decodeBlocks(r.plan)
	} else {
		b.decode(r.plan.decode)
	}
	if b.Times = (Times{Never: true}); !r.plan.untimed {
		b.Times = TimesOf(b.Events)
	}
}

// readAlone is what the feeder and a decoder do, on the caller's goroutine. It reads only
// while it has no record, so nothing waits for a slow source.
func (r *Reader) readAlone() (*Batch, bool) {
	first, ok := r.alone.nextBlock()
	if !ok {
		r.err = r.alone.err
		return nil, false
	}
	b := r.newBatch()
	for full := b.add(first); !full; {
		block, ok := r.alone.readyBlock()
		full = !ok || b.add(block)
	}
	r.decode(b)
	return b, true
}

func (r *Reader) isClosed() bool {
	select {
	case <-r.closed:
		return true
	default:
		return false
	}
}
