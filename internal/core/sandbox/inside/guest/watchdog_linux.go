package guest

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A watchdog holds the limits that no cgroup holds. Where an rlimit fits, the
// kernel enforces it and the watchdog only notices; otherwise it samples, so a
// fast hog overshoots by what it can take in one pause.
type watchdog struct {
	g      *guest
	limits wire.Limits
	disk   atomic.Pointer[diskMeter]
	full   atomic.Bool // the disk, at the last look

	hit        atomic.Pointer[string] // the first limit reached
	latest     atomic.Pointer[string] // see [watchdog.recent]
	taskLimit  atomic.Int64           // RLIMIT_NPROC, which counts the guest's threads too
	paused     atomic.Bool            // from just before a pause's SIGSTOP until just before its SIGCONT
	throttling atomic.Bool            // lasts a little longer, until the pause's stops have been heard of

	started  sync.Once
	stopping sync.Mutex // held by whoever has stopped the workload: the throttle, or the host

	counting sync.Mutex
	tasks    int // at the last count
	lastPID  int // the newest pid at the last count
}

func newWatchdog(g *guest) *watchdog { return &watchdog{g: g, limits: g.setup.Held} }

// meterDisk counts growth from now on.
func (w *watchdog) meterDisk() {
	w.disk.Store(newDiskMeter(w.g.scratch, w.g.writable))
	patrol(w.checkDisk)
}

func (w *watchdog) report(limit string) {
	w.hit.CompareAndSwap(nil, &limit)
	w.latest.Store(&limit)
}

// rlimits returns what binds a command before its first instruction.
func (w *watchdog) rlimits() map[int]unix.Rlimit {
	// At 1, and not at 0, the kernel also spares the host's crash handler.
	wanted := map[int]int64{unix.RLIMIT_CORE: 1}
	if w.limits.Disk > 0 && !w.g.setup.Runtime { // whose memory is one large file
		wanted[unix.RLIMIT_FSIZE] = w.limits.Disk
	}
	if w.limits.Tasks > 0 {
		w.taskLimit.Store(int64(w.limits.Tasks + readStat(1).threads))
		wanted[unix.RLIMIT_NPROC] = w.taskLimit.Load()
	}
	limits := map[int]unix.Rlimit{}
	for resource, value := range wanted {
		own := unix.Rlimit{Max: unix.RLIM_INFINITY}
		_ = unix.Getrlimit(resource, &own) // or setting it says what is wrong
		limits[resource] = unix.Rlimit{Cur: min(uint64(value), own.Max), Max: min(uint64(value), own.Max)}
	}
	return limits
}

// start begins the patrols, before the first command.
func (w *watchdog) start(meterLater bool) {
	w.started.Do(func() {
		if w.limits.Memory > 0 {
			patrol(w.checkMemory)
		}
		if _, traced := w.g.runner.(*tracer); w.limits.Tasks > 0 && !traced { // a tracer counts for itself
			patrol(w.checkTasks)
		}
		if w.limits.Disk > 0 && !meterLater {
			w.meterDisk()
		}
		if w.limits.MilliCPUs%1000 != 0 {
			go w.throttle()
		}
	})
}

// recent takes a look, and returns the name of a limit that was hit since the last call.
func (w *watchdog) recent() string {
	if w.disk.Load() != nil {
		w.checkDisk()
	}
	if hit := w.latest.Swap(nil); hit != nil {
		return *hit
	}
	return ""
}

// patrol repeats a check, which returns how long its limit is safe for.
// Checking never takes more than a fifth of the time.
func patrol(check func() time.Duration) {
	time.AfterFunc(minPatrol, func() {
		for {
			began := time.Now()
			safe := check()
			time.Sleep(max(min(safe, maxPatrol), minPatrol, 4*min(time.Since(began), maxPatrol)))
		}
	})
}

func timeToUse(room, perSecond int64) time.Duration {
	return time.Duration(min(float64(room)/float64(perSecond), 1) * float64(time.Second))
}

// finish takes a last look, and returns the name of the limit that was hit.
func (w *watchdog) finish() string {
	if w.disk.Load() != nil {
		w.checkDisk()
	}
	var usage unix.Rusage
	// A peak between two looks is still in the kernel's books.
	if w.limits.Memory > 0 && unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) == nil &&
		usage.Maxrss<<10 > w.limits.Memory+residentSlack {
		w.report("memory")
	}
	if hit := w.hit.Load(); hit != nil {
		return *hit
	}
	return ""
}

// residentSlack allows for a program's own code in its peak resident size.
const residentSlack = 128 << 20

func (w *watchdog) checkDisk() time.Duration {
	room := w.disk.Load().room(w.limits.Disk)
	if w.full.Store(room <= 0); room <= 0 {
		w.report("disk")
		killAll()
	}
	return timeToUse(room, fastestFill)
}

// diskIsFull holds the host's writes to the limit, since killing processes does not stop them.
func (w *watchdog) diskIsFull() bool {
	if w.full.Load() { // files may have been removed since
		w.checkDisk()
	}
	return w.full.Load()
}

// checkMemory kills the largest process while the sandbox is over its limit,
// as the kernel would in a cgroup.
func (w *watchdog) checkMemory() time.Duration {
	used, largest := measureMemory(w.g.scratch, w.limits.Memory)
	if used > w.limits.Memory && largest != 0 {
		w.report("memory")
		_ = unix.Kill(largest, unix.SIGKILL) // it may have just ended
	}
	return timeToUse(w.limits.Memory-used, fastestFill)
}

// checkTasks notices that RLIMIT_NPROC is reached. The kernel keeps no count
// of the forks that it refused.
func (w *watchdog) checkTasks() time.Duration {
	if w.taskLimit.Load() == 0 {
		return maxPatrol
	}
	w.counting.Lock()
	defer w.counting.Unlock()
	limit := int(w.taskLimit.Load())
	newest, _ := strconv.Atoi(strings.TrimSpace(readProc("/proc/sys/kernel/ns_last_pid")))
	atMost := w.tasks + newest - w.lastPID
	if atMost >= limit || newest <= 0 || newest < w.lastPID {
		w.tasks, w.lastPID = 0, newest
		for _, p := range listProcesses() {
			w.tasks += p.threads
		}
		if atMost = w.tasks; atMost >= limit {
			w.report("pids")
		}
	}
	return timeToUse(int64(limit-atMost), fastestForks)
}
