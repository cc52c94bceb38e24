package guest

import (
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// pause answers once every process stands still, and keeps them so until
// [guest.unpause]. The host asks for one pause at a time.
func (g *guest) pause(request wire.Ref) {
	over := make(chan struct{})
	g.resume = func() { close(over) }
	go func() {
		g.watchdog.stopping.Lock()
		defer g.watchdog.stopping.Unlock()
		resume, err := g.runner.pause()
		defer resume()
		g.events.sync()
		g.tell(wire.KindDone, &wire.Done{Ref: request, Failure: failure("pause its processes", err)})
		<-over
	}()
}

func (g *guest) unpause() {
	if g.resume != nil {
		g.resume()
		g.resume = nil
	}
}

// awaitStill repeats look until it finds nothing running.
func awaitStill(look func() (running bool)) error {
	for began := time.Now(); look(); time.Sleep(pausePoll) {
		if time.Since(began) > maxPausing {
			return unix.EBUSY
		}
	}
	return nil
}

// pause stops parents before their children, and continues them after, so that
// no shell sees a job stop. What was stopped before stays so.
func (l *launcher) pause() (resume func(), err error) {
	l.pauses.Add(1)
	var stopped []int
	signalled := map[int]bool{}
	err = awaitStill(func() (running bool) {
		processes, awake := listProcesses(), map[int]bool{}
		for _, p := range processes {
			awake[p.pid] = p.pid != 1 && !isStill(p, signalled[p.pid])
		}
		for _, p := range processes {
			running = running || awake[p.pid]
			if awake[p.pid] && !awake[p.parent] {
				if !signalled[p.pid] {
					signalled[p.pid], stopped = true, append(stopped, p.pid)
				}
				_ = unix.Kill(p.pid, unix.SIGSTOP) // it may have just ended
			}
		}
		return running
	})
	return func() {
		for _, pid := range slices.Backward(stopped) {
			_ = unix.Kill(pid, unix.SIGCONT) // it may have been killed
		}
		l.pauses.Add(1)
	}, err
}

// isStill reports whether no thread of a process runs. One that has been
// signalled, and waits for the child of its vfork, will stop before it does.
func isStill(p stat, signalled bool) bool {
	for _, name := range listPath(procPath(p.pid, "task")) {
		thread, _ := strconv.Atoi(name)
		switch readStat(thread).state {
		case 'T', 't', 'Z', 'X', 0:
		case 'D':
			if !signalled || readProc(procPath(thread, "task/"+name+"/children")) == "" {
				return false
			}
		default:
			return false
		}
	}
	return true
}
