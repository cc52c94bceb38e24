package timeline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// ErrNoBranch is wrapped by the error for an id that names no [Branch].
var ErrNoBranch = errors.New("the timeline has no such process")

// An Outline serves a timeline's [Tree] in pieces of bounded size, also while it
// grows. It is safe for concurrent use.
type Outline struct {
	mu     sync.Mutex
	at     cursor
	tree   Tree
	events int
}

// NewOutline returns the outline of the timeline at path. It reads nothing yet.
func NewOutline(path string) *Outline { return &Outline{at: cursor{path: path}} }

// A Branch is a program, or else a step, a prompt or a tool call, with the start of what it did.
type Branch struct {
	// ID stays the same while the timeline grows. That of the top is empty.
	ID string `json:"id"`
	Process
	Step string `json:"step,omitempty"`
	// Alarmed says that it, or something below it, was flagged or refused.
	Alarmed bool `json:"alarmed"`

	Files     []Touch `json:"files"`
	FileCount int     `json:"file_count"`
	// Contacts lists hosts, ports and whatever was flagged, the flagged first.
	Contacts     []Touch `json:"contacts"`
	ContactCount int     `json:"contact_count"`

	// Children holds those from the asked offset up to Next, and then some of
	// the later ones that are alarmed.
	Children   []*Branch `json:"children"`
	Next       int       `json:"next"`
	ChildCount int       `json:"child_count"`
}

// A Touch is something that a program did to a file or on the network.
type Touch struct {
	Kind    Kind   `json:"kind"`
	What    string `json:"what"`
	From    string `json:"from,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Flagged bool   `json:"flagged,omitempty"`
	Refused bool   `json:"refused,omitempty"`
}

// Branch returns the branch with the given id, with its children from offset on
// and as much below them as fits. It also counts the timeline's events.
func (o *Outline) Branch(id string, offset int) (branch *Branch, events int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	err = o.at.advance(func(e Event, _ int64) error {
		o.tree.Add(e)
		o.events++
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	n := &o.tree.top
	for step := range strings.FieldsFuncSeq(id, func(r rune) bool { return r == '.' }) {
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(n.children) {
			return nil, 0, fmt.Errorf("%w: %.80q", ErrNoBranch, id)
		}
		n = n.children[i]
	}
	return n.outline(id, min(max(offset, 0), len(n.children))), o.events, nil
}

// outline goes breadth first, so that a large tree loses its depths and not its top.
func (n *node) outline(id string, offset int) *Branch {
	type pair struct {
		*node
		branch *Branch
	}
	queue := []pair{{n, n.branch(id)}}
	queue[0].branch.Next = offset
	for at := 0; at < len(queue) && len(queue) < maxBranches; at++ {
		parent := queue[at].branch
		start := parent.Next
		parent.Next = min(start+maxChildren, parent.ChildCount)
		for i, child := range queue[at].children[start:] {
			if start+i < parent.Next || child.alarmed && len(parent.Children) < maxChildren+maxApart {
				branch := child.branch(strings.TrimPrefix(parent.ID+"."+strconv.Itoa(start+i), "."))
				parent.Children, queue = append(parent.Children, branch), append(queue, pair{child, branch})
			}
		}
	}
	return queue[0].branch
}

func (n *node) branch(id string) *Branch {
	b := &Branch{
		ID: id, Process: n.Brief(), Step: n.step, Alarmed: n.alarmed, ChildCount: len(n.children),
		FileCount: n.files.count, ContactCount: len(n.contacts),
		Files: []Touch{}, Contacts: []Touch{}, Children: []*Branch{},
	}
	if n.isCall() {
		b.Step = View{}.callText(n.Call)
	}
	for f := range n.files.of(fileKinds...) {
		if len(b.Files) == maxTouches {
			break
		}
		touch := Touch{Kind: f.kind, What: f.path, From: f.from}
		if f.kind == barred {
			touch.Kind, touch.Refused = Write, true
		}
		b.Files = append(b.Files, touch)
	}
	for _, alarms := range []bool{true, false} {
		for _, c := range n.contacts {
			touch := Touch{Kind: c.kind, What: c.what, Reason: c.reason, Flagged: c.flagged, Refused: c.refused}
			switch {
			case (c.flagged || c.refused) != alarms:
			case slices.Contains(b.Contacts, touch):
				b.ContactCount--
			case len(b.Contacts) < maxTouches:
				b.Contacts = append(b.Contacts, touch)
			}
		}
	}
	return b
}

// Brief returns p with only the start of a long command line. Its event has all of it.
func (p Process) Brief() Process {
	if c := p.Call; c != nil {
		p.Call = &ToolCall{
			Tool: c.Tool, Path: c.Path, Command: Shorten(c.Command, maxBriefArgv),
			Input: Shorten(c.Input, maxBriefArgv),
		}
	}
	room := maxBriefArgv
	for i, arg := range p.Argv {
		if len(arg) > room {
			p.Argv = append(slices.Clone(p.Argv[:i]), strings.ToValidUTF8(arg[:max(room, 0)], "")+"…")
			break
		}
		room -= len(arg) + 1
	}
	return p
}
