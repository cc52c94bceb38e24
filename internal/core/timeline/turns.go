package timeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/base/visible"
)

// addPrompt starts the branch that takes the next tool calls.
func (t *Tree) addPrompt(e Event) {
	// An agent may send a prompt twice, first to have it given a title.
	if step := "prompt: " + e.Reason; t.prompt == nil || t.prompt.step != step || len(t.prompt.children) > 0 {
		t.prompt = t.top.adopt(&node{step: step})
	}
	if t.first != nil {
		t.first.isAgent = true
	}
}

func (t *Tree) addCall(e Event, call *ToolCall) {
	if t.prompt == nil {
		t.addPrompt(Event{Reason: "(not seen)"})
	}
	n := t.prompt.adopt(&node{Process: Process{Call: call}})
	t.calls[call] = n
	if e.Flagged {
		n.record(Event{Kind: Call, Flagged: true}) // its Reason is the tool's name
	}
}

// isCall reports whether n is a tool call itself, and not a program that ran for one.
func (n *node) isCall() bool { return n.Call != nil && n.PID == 0 }

// unwrap has a tool call stand for the shells that the agent started for it.
func (g group) unwrap() (_ group, children []*node) {
	for _, child := range g.children() {
		if child.wrapper {
			g, children = append(slices.Clip(g), child), append(children, child.children...)
		} else {
			children = append(children, child)
		}
	}
	return g, children
}

func (v View) callText(call *ToolCall) string {
	shown := *call
	shown.Path = v.relative(call.Path)
	text := shown.String()
	if call.Command != "" {
		text = "$ " + text
	}
	if v.All {
		return text
	}
	return Shorten(text, maxCallText)
}

// housekeeping prints an agent with the programs that it ran for no tool call.
// They share a line, but for those that were flagged or changed the project.
func (p printer) housekeeping(agent *node) {
	var all group
	var gather func(*node)
	gather = func(n *node) {
		all = append(all, n)
		for _, child := range n.children {
			gather(child)
		}
	}
	gather(agent)

	p.line("", p.title(group{agent}, 0))
	var names []string
	for _, program := range tallies(func(yield func(string) bool) {
		for _, n := range all[1:] {
			if len(n.Argv) > 0 && !yield(n.Program()) {
				return
			}
		}
	}) {
		names = append(names, program.item)
	}
	if len(names) > 0 {
		text := fmt.Sprintf("housekeeping: %s (%s); --all shows them",
			plural.Count(len(all)-1, "program", "programs"), Shorten(strings.Join(names, ", "), 60))
		p.line("   ", paint(p.Dim, text))
	}
	p.contacts(all, "   ")
	changed := func(file fileEvent) bool { return p.matters(file.path) || p.matters(file.from) }
	for _, n := range all {
		for _, kind := range []Kind{Write, Rename, Delete} {
			p.files(group{n}.files(kind, changed), maxNamedInside, func(text string) {
				if agent.Unasked() {
					text = paint(p.Alarm, text+"  NOT ASKED FOR: by "+visible.Line(n.String()))
				}
				p.line("   ", text)
			})
		}
	}
}
