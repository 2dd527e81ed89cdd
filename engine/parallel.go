package engine

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// inParallel does something for each lane. The caller works too, and workers take
// lanes as they come free, so one that is slow to wake holds nobody up. A panic
// becomes an error, so that it ends one engine and not its process.
func inParallel(workers int, lanes []*lane, do func(*lane)) error {
	if workers = min(workers, len(lanes)); workers <= 1 {
		return guarded(lanes, do)
	}
	var (
		taken atomic.Int64
		done  sync.WaitGroup
		errs  = make([]error, len(lanes))
	)
	work := func() {
		for i := taken.Add(1) - 1; i < int64(len(errs)); i = taken.Add(1) - 1 {
			errs[i] = guarded(lanes[i:i+1], do)
			done.Done()
		}
	}
	done.Add(len(lanes))
	for range workers - 1 {
		go work()
	}
	work()
	done.Wait()
	return errors.Join(errs...)
}

func guarded(lanes []*lane, do func(*lane)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in Portent itself: %v\n%s", cause, debug.Stack())
		}
	}()
	for _, l := range lanes {
		do(l)
	}
	return nil
}
