package guest

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// exitCannotRun is the code of a child that failed at one of its steps.
const exitCannotRun = 126

// A runner forks commands and waits for them, in the way that a kernel allows.
type runner interface {
	// fork gives a command its pid, and has it take its steps. The lock of [commands] is held.
	fork(*command) error
	// do runs a job on the thread that may fork, and waits for it.
	do(job func())
	// wake has the runner look again for children, and for the end.
	wake()
	// pause returns once every process stands still. Resume is due even after an error.
	pause() (resume func(), err error)
}

// A command is a process that the host has asked for.
type command struct {
	wire.Start
	program  string
	streams  [3]int
	terminal *terminal // nil if it has none, or the console
	child    child
	pid      int
}

// commands are those that have not been reaped yet, so their pids are their own.
type commands struct {
	sync.Mutex
	live []*command
	main *terminal  // the main command's, if it has one
	last *wire.Done // what [wire.KindExit] will say, once the sandbox is ending
}

// with calls do, unless the command has ended.
func (s *commands) with(id uint32, do func(*command)) {
	s.Lock()
	defer s.Unlock()
	if i := slices.IndexFunc(s.live, func(c *command) bool { return c.ID == id }); i >= 0 {
		do(s.live[i])
	}
}

// find returns the command that a process is, or nil.
func (s *commands) find(pid int) *command {
	s.Lock()
	defer s.Unlock()
	if i := slices.IndexFunc(s.live, func(c *command) bool { return c.pid == pid }); i >= 0 {
		return s.live[i]
	}
	return nil
}

// close lets no more commands start. The first reason counts.
func (s *commands) close(last *wire.Done) {
	s.Lock()
	defer s.Unlock()
	if s.last == nil {
		s.last = last
	}
}

func (s *commands) closed() bool {
	s.Lock()
	defer s.Unlock()
	return s.last != nil
}

// start runs a command, and takes over its descriptors.
func (g *guest) start(start wire.Start, pipes []int) {
	if g.watchdog.start(start.MeterLater); len(start.Argv) == 0 {
		return
	}
	c := &command{Start: start}
	g.runner.do(func() {
		step, err := g.launch(c, pipes)
		if err != nil {
			g.report(c, &wire.Done{Ref: c.Ref, Code: exitCannotRun, Failure: failure(step, err)})
		}
	})
	g.runner.wake()
}

func (g *guest) launch(c *command, pipes []int) (step string, err error) {
	// The child has copies, and a reader of its output must see their end.
	opened, err := g.openStreams(c, pipes)
	defer closeAll(opened...)
	if err != nil {
		return "open the command's streams", err
	}
	g.commands.Lock()
	defer g.commands.Unlock()
	if c.Main {
		g.commands.main = c.terminal
	}
	if c.program, err = findProgram(c.Argv[0], c.Dir, c.Env); err != nil {
		return wire.StepExec, err
	}
	if g.commands.last != nil {
		return "start a command", errors.New("it is ending")
	}
	if err := g.runner.fork(c); err != nil {
		return "fork the command", err
	}
	g.commands.live = append(g.commands.live, c)
	if c.Announce { // the lock keeps its end from being reported first
		g.tell(wire.KindStarted, &wire.Started{Ref: c.Ref, PID: c.pid})
	}
	return "", nil
}

// openStreams fills c.streams, and returns what to close after the fork.
func (g *guest) openStreams(c *command, pipes []int) (opened []int, err error) {
	opened = pipes
	tty := g.console
	if slices.Contains(c.Streams[:], wire.Terminal) && !c.Console {
		own := len(pipes) - 2
		if c.terminal, tty, err = g.openTerminal(c, pipes[own], pipes[own+1]); err != nil {
			return opened, err
		}
		opened = pipes[:own:own]
	}
	for i, stream := range c.Streams {
		switch stream {
		case wire.Pipe:
			c.streams[i], pipes = pipes[0], pipes[1:]
		case wire.Merged:
			c.streams[i] = c.streams[1]
		case wire.Terminal:
			c.streams[i] = tty
		case wire.Null:
			if c.streams[i], err = unix.Open("/dev/null", unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
				return opened, err
			}
			opened = append(opened, c.streams[i])
		}
	}
	return opened, nil
}

// tty returns the descriptor of the terminal among the command's streams, if there is one.
func (c *command) tty() (int, bool) {
	i := slices.Index(c.Streams[:], wire.Terminal)
	return c.streams[max(i, 0)], i >= 0
}

// findProgram searches the command's PATH as execvp(3) does.
func findProgram(name, workDir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	var path string
	if i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") }); i >= 0 {
		path = env[i][len("PATH="):]
	}
	for dir := range strings.SplitSeq(path, ":") {
		if !strings.HasPrefix(dir, "/") {
			dir = workDir + "/" + dir
		}
		if isProgram(dir + "/" + name) {
			return dir + "/" + name, nil
		}
	}
	return "", unix.ENOENT
}

func isProgram(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && isRegular(&stat) && stat.Mode&0o111 != 0
}

// reaped deals with what wait4(2) has said of a process that is gone.
func (g *guest) reaped(pid int, status unix.WaitStatus) {
	c := g.commands.find(pid)
	if c == nil {
		return
	}
	g.commands.Lock()
	g.commands.live = slices.DeleteFunc(g.commands.live, func(other *command) bool { return other == c })
	g.commands.Unlock()
	done := &wire.Done{Ref: c.Ref, Code: status.ExitStatus(), Failure: c.child.failure()}
	if status.Signaled() {
		done.Code = 128 + int(status.Signal())
	}
	g.report(c, done)
}

// stopped tells the host that a process was suspended, if it is a command with a terminal.
func (g *guest) stopped(pid int) {
	if c := g.commands.find(pid); c != nil && slices.Contains(c.Streams[:], wire.Terminal) {
		g.tell(wire.KindStopped, &c.Ref)
	}
}

// report answers the request for a command. The main one takes all others with it.
func (g *guest) report(c *command, done *wire.Done) {
	if c.Main {
		g.commands.close(done)
		killAll()
		return
	}
	answer := func() {
		done.Hit = g.watchdog.recent()
		g.events.sync()
		g.tell(wire.KindDone, done)
	}
	if c.terminal == nil {
		answer()
		return
	}
	go func() { // its screen may be slow
		c.terminal.drain()
		answer()
	}()
}

// end reports, and exits. Every other process is gone.
func (g *guest) end() {
	g.commands.Lock() // for ever
	if main := g.commands.main; main != nil {
		main.drain()
	}
	if g.capture != nil {
		g.capture.Flush()
	}
	last := g.commands.last
	last.Hit = g.watchdog.finish()
	g.ending.Lock()
	g.events.close()
	g.tell(wire.KindExit, last)
	unix.Exit(0)
}
