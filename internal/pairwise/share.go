package pairwise

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// share does the tasks in rising order on several goroutines, each of which first calls hire for a function with memory of its own.
// A panic comes out on the caller's goroutine, where the engine stops one network for it and not the process.
func share(workers, tasks int, hire func() func(task int)) {
	var (
		next  atomic.Int64
		crew  sync.WaitGroup
		fault atomic.Pointer[string]
	)
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				next.Store(int64(tasks))
				fault.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
			}
		}()
		do := hire()
		for task := int(next.Add(1)) - 1; task < tasks; task = int(next.Add(1)) - 1 {
			do(task)
			// A window may keep every core busy for long, and other networks should not wait for the scheduler to notice.
			runtime.Gosched()
		}
	}
	for range min(cmp.Or(workers, runtime.GOMAXPROCS(0)), tasks) - 1 {
		crew.Go(work)
	}
	if tasks > 0 {
		work()
	}
	if crew.Wait(); fault.Load() != nil {
		panic(*fault.Load())
	}
}
