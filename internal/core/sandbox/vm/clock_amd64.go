package vm

import (
	"math"
	"strconv"
	"sync"
	"time"
)

// ticks reads the CPU's time stamp counter.
func ticks() uint64

// emulatedClock tells the kernel how fast its counter runs, which under
// emulation is the host's. The kernel's own way to find out fails on a busy
// host, and this machine has no second timer to boot with then.
var emulatedClock = sync.OnceValue(func() []string {
	began, first := stamp()
	time.Sleep(5 * time.Millisecond)
	ended, last := stamp()
	kHz := float64(last-first) / ended.Sub(began).Seconds() / 1000
	return []string{"tsc_early_khz=" + strconv.Itoa(int(kHz)), "tsc=reliable"}
})

// stamp reads both clocks at once: the least interrupted of several tries.
func stamp() (at time.Time, count uint64) {
	best := uint64(math.MaxUint64)
	for range 16 {
		before, now, after := ticks(), time.Now(), ticks()
		if after-before < best {
			best, at, count = after-before, now, before+(after-before)/2
		}
	}
	return at, count
}
