package guest

import (
	"math/rand/v2"
	"time"

	"golang.org/x/sys/unix"
)

// keepCores binds the calling thread to n of its cores. They are chosen at
// random, so that sandboxes do not all crowd onto the first.
func keepCores(n int) error {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	var cores []int
	for core := 0; len(cores) < allowed.Count(); core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	if n >= len(cores) {
		return nil
	}
	var kept unix.CPUSet
	first := rand.IntN(len(cores))
	for i := range n {
		kept.Set(cores[(first+i)%len(cores)])
	}
	return unix.SchedSetaffinity(0, &kept)
}

// throttle holds a limit that is not a whole number of cores, by pausing the
// workload for as long as it has overspent.
func (w *watchdog) throttle() {
	const tick, period = 10 * time.Millisecond, 50 * time.Millisecond
	share := float64(w.limits.MilliCPUs) / 1000
	var spent, debt time.Duration
	for last := time.Now(); ; {
		time.Sleep(period)
		w.throttling.Store(false)
		var total time.Duration
		for _, p := range listProcesses() {
			total += time.Duration(p.ticks) * tick
		}
		earned := time.Duration(share * float64(time.Since(last)))
		debt = max(debt+max(total-spent, 0)-earned, 0)
		spent, last = total, time.Now()
		if debt > 0 {
			w.stopping.Lock()
			w.throttling.Store(true)
			w.paused.Store(true)
			// Either fails only when no process is left.
			_ = unix.Kill(-1, unix.SIGSTOP)
			time.Sleep(time.Duration(float64(debt) / share))
			w.paused.Store(false)
			_ = unix.Kill(-1, unix.SIGCONT)
			w.stopping.Unlock()
		}
	}
}
