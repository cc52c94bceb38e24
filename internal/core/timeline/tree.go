package timeline

import (
	"net"
	"strconv"
)

// A Tree arranges events under the processes that caused them. Its zero value
// is ready for the first event.
type Tree struct {
	top     node
	first   *node // the current sandbox's command
	byPID   map[int]tenant
	dropped []Event

	census Census
	prompt *node // the last
	calls  map[*ToolCall]*node
}

// A node is one program's time in a process, a step, a prompt or a tool call.
type node struct {
	Process
	step     string
	depth    int
	parent   *node
	children []*node
	files    fileLog
	contacts []contact
	isAgent  bool // prompts were sent while it was the sandbox's command
	alarmed  bool // it, or something below it, was flagged or refused
}

// A tenant is the present holder of a process id.
type tenant struct {
	ppid int
	// node takes the process's events. A fork shares its parent's.
	node *node
	// origin is the first program that the process itself ran, if any.
	origin *node
}

// A contact is something done on the network, or any flagged event.
type contact struct {
	kind             Kind
	what, reason     string
	flagged, refused bool
}

// ReadTree returns the tree of the timeline at path.
func ReadTree(path string) (*Tree, error) {
	tree := new(Tree)
	return tree, Events(path, func(e Event) error {
		tree.Add(e)
		return nil
	})
}

// Add takes the next event.
func (t *Tree) Add(e Event) {
	if t.byPID == nil || e.Kind == Step && !e.Live { // a new sandbox counts from 1 again
		t.byPID, t.calls, t.first, t.prompt = make(map[int]tenant), make(map[*ToolCall]*node), nil, nil
	}
	by := t.census.Observe(e)
	switch e.Kind {
	case Dropped:
		t.dropped = append(t.dropped, e)
	case Step:
		t.top.adopt(&node{step: e.Reason}).record(e)
	case Prompt:
		t.addPrompt(e)
	case Call:
		t.addCall(e, by.Call)
	case Exec:
		t.exec(e, by).record(e)
	default:
		t.within(t.tenantOf(e).node, by.Call).record(e)
	}
}

// within returns n, or the tool call's own node if n lies outside it.
func (t *Tree) within(n *node, call *ToolCall) *node {
	if call != nil && n.Call != call {
		return t.calls[call]
	}
	return n
}

func (t *Tree) exec(e Event, by Process) *node {
	holder := t.tenantOf(e)
	// Later programs of one process stand side by side under its first, so that
	// a chain of wrappers does not run off the screen.
	under := holder.origin
	if under == nil {
		under = holder.node
	}
	holder.node = t.within(under, by.Call).adopt(&node{Process: by})
	if holder.origin == nil || holder.origin.Call != by.Call {
		holder.origin = holder.node
	}
	if t.first == nil {
		t.first = holder.node
	}
	t.byPID[e.PID] = holder
	return holder.node
}

func (t *Tree) tenantOf(e Event) tenant {
	holder, known := t.byPID[e.PID]
	if known && !reused(holder.ppid, e) {
		return holder
	}
	holder = tenant{ppid: e.PPID, node: t.byPID[e.PPID].node}
	switch {
	case holder.node != nil:
	case e.PPID > 1 && t.first != nil:
		// The parent left no trace, but all descend from the first command.
		holder.node = t.first.adopt(&node{Process: Process{PID: e.PPID}})
		t.byPID[e.PPID] = tenant{node: holder.node}
	default:
		holder.node = &t.top
	}
	if e.PID != 0 {
		t.byPID[e.PID] = holder
	}
	return holder
}

func (n *node) adopt(child *node) *node {
	if n.depth == maxDepth {
		n = n.parent
	}
	child.parent, child.depth = n, n.depth+1
	n.children = append(n.children, child)
	return child
}

func (n *node) record(e Event) {
	alarm := e.Flagged || e.Refused && classOf(e) != changes
	switch {
	case e.Kind == Sent: // the report sums them up
	case e.Flagged && (e.Kind == Exec || e.Kind == Call): // the line above names it
		n.contacts = append(n.contacts, contact{reason: e.Reason, flagged: true})
	case alarm || classOf(e) == traffic:
		n.contacts = append(n.contacts, contact{e.Kind, subject(e), e.Reason, e.Flagged, e.Refused})
	case e.Refused: // these come by the hundred, as when Python caches its library
		n.files.add(fileEvent{kind: barred, path: e.Path})
	case e.Kind == Write || e.Kind == Delete || e.Kind == Rename || e.Kind == Read:
		n.files.add(fileEvent{e.Kind, e.Path, e.From})
	}
	for ; alarm && n != nil; n = n.parent {
		n.alarmed = true
	}
}

// subject returns what an event other than a rename was about.
func subject(e Event) string {
	switch {
	case e.Kind == Request:
		return e.Host + " " + e.Path
	case e.Kind == Sent:
		return strconv.Itoa(e.Count) + " bytes to " + e.Host
	case e.Host != "" && e.Port != 0:
		return net.JoinHostPort(e.Host, strconv.Itoa(e.Port))
	case e.Port != 0:
		return "port " + strconv.Itoa(e.Port)
	case e.Host != "":
		return e.Host
	}
	return e.Path
}
