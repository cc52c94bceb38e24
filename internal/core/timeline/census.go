package timeline

import "strings"

// A Census knows which program each process is running, and for which tool call.
// Its zero value is ready for the first event.
type Census struct {
	seen    map[int]resident
	asked   *transcript
	started bool // the sandbox's command has been seen
}

type resident struct {
	ppid int
	argv []string
	call *ToolCall
	// ofCommand says that it descends from the sandbox's first command, and not from one that joined later.
	ofCommand bool
	// console says that it is a shell that the agent keeps open, or a fork of one.
	console bool
	wrapper bool // as in Process
}

// Observe takes the next event and returns the process behind it.
func (c *Census) Observe(e Event) Process {
	if c.seen == nil || e.Kind == Step && !e.Live { // a new sandbox counts from 1 again
		*c = Census{seen: make(map[int]resident), asked: new(transcript)}
	}
	if e.Kind == Call {
		call := callOf(e)
		c.asked.add(call)
		return Process{Call: call}
	}
	if e.PID == 0 && e.Kind != Exec {
		// The host may say whose it is. A request to an MCP server ends with its tool's name.
		tool := e.Path[strings.LastIndexByte(e.Path, ' ')+1:]
		return Process{Argv: e.Argv, Call: c.asked.latest(e.Time, func(call *ToolCall) bool {
			return e.Kind == Request && strings.HasSuffix(call.Tool, tool)
		})}
	}
	known, ok := c.seen[e.PID]
	if !ok || reused(known.ppid, e) {
		known = c.seen[e.PPID]
		known.ppid = e.PPID
		// A parent that left no trace is still the command's, or it would be init.
		known.ofCommand = known.ofCommand || !c.started || known.argv == nil && e.PPID > 1
	}
	by := Process{PID: e.PID, Call: known.call}
	if known.console {
		by.Call = c.asked.typed(e.Time)
	}
	switch {
	case e.Kind == Exec:
		known.argv = argvOf(e)
		if by.Call == nil && known.ofCommand && c.started {
			by.Call = c.asked.wrapped(known.argv)
			_, isScript := shellScript(known.argv)
			known.wrapper = by.Call != nil && isScript
		} else {
			known.wrapper = false
		}
		known.call = by.Call
		known.console = by.Call == nil && known.ofCommand && c.started && readsCommands(known.argv)
		c.started = true
	case by.Call == nil && known.ofCommand && e.Path != "":
		by.Call = c.asked.naming(e)
	}
	c.seen[e.PID], by.Argv, by.wrapper = known, known.argv, known.wrapper
	if by.Call != nil {
		by.Call.ran = true
	}
	if known.ofCommand {
		by.asked = c.asked
	}
	return by
}

// reused reports whether e comes from a new process with an old id. A parent
// changes otherwise only when an orphan passes to init.
func reused(ppid int, e Event) bool {
	return e.PPID != ppid && e.PPID > 1
}

func argvOf(e Event) []string {
	if len(e.Argv) == 0 {
		return []string{e.Path}
	}
	return e.Argv
}
