package pairwise

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// share does the tasks in rising order on several goroutines, each of which first calls hire for a function with memory of its own.
func share(workers, tasks int, hire func() func(task int)) {
	var (
		next atomic.Int64
		crew sync.WaitGroup
	)
	work := func() {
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
	crew.Wait()
}
