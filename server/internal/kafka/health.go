package kafka

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/portent-cep/portent/server/internal/kafka/client"
)

// health is whether a task's last attempt failed. It logs each change.
type health struct {
	log     *slog.Logger
	task    string
	failure atomic.Pointer[string]
}

func (h *health) note(ctx context.Context, err error) {
	if err == nil {
		if h.failure.Swap(nil) != nil {
			h.log.Info("can " + h.task + " again")
		}
	} else if reason := client.Describe(err); ctx.Err() == nil {
		if h.failure.Swap(&reason) == nil {
			h.log.Warn("cannot "+h.task+"; trying again", "error", reason)
		}
	}
}

func (h *health) reason() string {
	if failure := h.failure.Load(); failure != nil {
		return *failure
	}
	return ""
}

// errAgain ends a session that has not failed, but needs to begin anew.
var errAgain = errors.New("again")

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// persist runs sessions until one ends without an error, or ctx does. A session begins from what is durable, so one way serves for every failure.
func (h *health) persist(ctx context.Context, session func(context.Context) error) {
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		err := session(ctx)
		if err == nil {
			return
		}
		if h.reason() == "" {
			pause = firstPause
		}
		if !errors.Is(err, errAgain) {
			h.note(ctx, err)
			sleep(ctx, pause)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
