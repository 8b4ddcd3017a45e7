package parallel

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachIndexRunsOnceOnAFreeWorker(t *testing.T) {
	var callers sync.WaitGroup
	for workers := 1; workers <= 5; workers++ {
		callers.Go(func() {
			for count := range 200 {
				calls, busy := make([]int, count), make([]atomic.Bool, workers)
				For(workers, count, func(worker, i int) {
					assert.False(t, busy[worker].Swap(true))
					calls[i]++
					busy[worker].Store(false)
				})
				for _, n := range calls {
					assert.Equal(t, 1, n)
				}
			}
		})
	}
	callers.Wait()
}
