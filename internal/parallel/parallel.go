// Package parallel spreads short tasks over the cores.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// linger is how long an idle helper waits for more work before it exits. Waking
// a sleeping core takes as long as a whole pass of a small model, so helpers
// stay awake across the gaps within a training step.
const linger = 2 * time.Millisecond

// The helpers are shared by the process, as the cores are. They hold no results.
var (
	posted  atomic.Pointer[job]
	helpers atomic.Int32
)

type job struct {
	task     func(worker, index int)
	count    int64
	workers  int32
	joined   atomic.Int32
	claimed  atomic.Int64
	finished atomic.Int64
}

// Workers returns the number of goroutines that can usefully share a loop.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls task once for each index below count, and waits for all calls. Calls
// that overlap in time have different worker numbers, all below workers, with
// which to pick scratch memory. A result that depends on the indices alone does
// not depend on the number of cores.
func For(workers, count int, task func(worker, index int)) {
	workers = min(workers, count)
	if workers <= 1 {
		for i := range count {
			task(0, i)
		}
		return
	}
	j := &job{task: task, count: int64(count), workers: int32(workers)}
	posted.Store(j)
	for n := helpers.Load(); n < j.workers-1; n = helpers.Load() {
		if helpers.CompareAndSwap(n, n+1) {
			go help()
		}
	}
	j.work(0)
	posted.CompareAndSwap(j, nil)
	for spins := 1; j.finished.Load() < j.count; spins++ {
		if spins%(1<<16) == 0 {
			runtime.Gosched()
		}
	}
}

// work runs tasks until none is left. Worker 0 takes them from the front and the
// others from the back, so that a core tends to meet the data that it last used.
func (j *job) work(worker int) {
	const back = 1 << 32
	for front := 0; ; front++ {
		step := int64(back)
		if worker == 0 {
			step = 1
		}
		claimed := j.claimed.Add(step)
		if claimed/back+claimed%back > j.count {
			return
		}
		if worker == 0 {
			j.task(worker, front)
		} else {
			j.task(worker, int(j.count-claimed/back))
		}
		j.finished.Add(1)
	}
}

func help() {
	defer helpers.Add(-1)
	var last *job
	for idle := time.Now(); time.Since(idle) < linger; runtime.Gosched() {
		for range 2000 {
			if j := posted.Load(); j != nil && j != last {
				last = j
				if worker := j.joined.Add(1); worker < j.workers {
					j.work(int(worker))
				}
				idle = time.Now()
			}
		}
	}
}

// Blocks returns how many blocks of the given size cover n items.
func Blocks(n, size int) int { return (n + size - 1) / size }

// Block returns the range of items in block i.
func Block(n, size, i int) (lo, hi int) { return i * size, min(n, (i+1)*size) }
