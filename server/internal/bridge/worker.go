package bridge

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/internal/adapter"
	"github.com/portent-cep/portent/server/internal/live"
	"github.com/portent-cep/portent/server/internal/store"
)

const (
	firstRetry   = 250 * time.Millisecond
	longestRetry = 30 * time.Second
	// grace lets a request that is under way end, since giving it up would repeat or lose an event.
	grace = 5 * time.Second
)

// worker is one adapter at work.
type worker struct {
	*adapter.Adapter
	*crew
	role string
	// producer is nil for a consumer.
	producer *adapter.Producer
	log      *slog.Logger
	// failure is that of the last step, if it failed.
	failure atomic.Pointer[string]

	// stop ends when the worker is to end, and requests a grace later. writes, for the
	// journal and the store, outlasts a change of rules: their outcome must be known.
	stop, requests, writes context.Context //nolint:containedctx // They are the life of the worker's goroutine.
	// idle, if set, lets the network's time run on.
	idle func()
}

// step does a little work, and says how long to rest.
type step func() (rest time.Duration, err error)

// source is the name under which the journal and the refusals know the adapter.
func (w *worker) source() string { return w.role + " " + w.Name }

func (w *worker) work(server, stop context.Context, documents *store.Store) {
	var endRequests, endWrites context.CancelFunc
	w.stop = stop
	w.requests, endRequests = outlast(stop)
	w.writes, endWrites = outlast(server)
	defer endRequests()
	defer endWrites()
	defer w.setBusy(false)
	switch {
	case w.producer == nil:
		w.repeat((&delivery{worker: w, documents: documents}).step)
	case w.Endpoint != nil:
		w.repeat((&poller{worker: w}).step)
	default:
		r := &fileReader{worker: w}
		defer r.close()
		w.repeat(r.step)
	}
}

// outlast returns a context that ends a grace after another.
func outlast(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			cancel()
		case <-later.Done():
		}
	})
	return later, func() {
		forget()
		cancel()
	}
}

func (w *worker) repeat(next step) {
	for retry := firstRetry; w.stop.Err() == nil; {
		rest, err := next()
		if w.stop.Err() != nil {
			return
		}
		if w.note(err); err == nil {
			retry = firstRetry
		} else {
			// A source that is down may have events.
			w.setBusy(w.producer != nil)
			rest, retry = retry, min(2*retry, longestRetry)
		}
		select {
		case <-time.After(rest):
		case <-w.stop.Done():
		}
	}
}

// note logs when the adapter starts to fail, and when it works again.
func (w *worker) note(err error) {
	if err == nil {
		if w.failure.Swap(nil) != nil {
			w.log.Info("adapter works again")
		}
	} else if w.failure.Swap(new(err.Error())) == nil {
		w.log.Error("adapter is failing, and will keep trying", "error", err)
	}
}

func (w *worker) setBusy(busy bool) {
	if busy && w.idle == nil {
		w.idle = w.network.Busy()
	} else if !busy && w.idle != nil {
		w.idle()
		w.idle = nil
	}
}

// post hands a producer's text to the network.
func (w *worker) post(text []byte, resume string) error {
	receipt, err := w.network.Post(w.writes, live.Batch{Body: text, File: w.producer.Input(), Source: w.source(), Resume: resume})
	if refused := receipt.Refused + min(len(receipt.Unreadable), 1); refused > 0 {
		w.log.Warn("some of a producer's input was refused; see the network's refusals", "records", refused)
	}
	return err
}
