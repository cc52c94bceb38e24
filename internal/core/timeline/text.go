package timeline

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/visible"
)

// A View says how events are written for a person. All its text is safe on a
// terminal.
type View struct {
	// Root is the project's path. Files below it are named relative to it.
	Root string
	// Width is the length to which command lines are shortened; zero means 100.
	Width int
	// All turns off folding, summing and shortening.
	All bool
	// Dim and Alarm colour minor and flagged text. They may be nil.
	Dim, Alarm func(string) string
}

// Print writes the tree. Once it is large, siblings that ran the same program
// share a line, and their files are summed up by folder.
func (v View) Print(w io.Writer, t *Tree) error {
	p := printer{View: v, out: bufio.NewWriter(w), arrange: fold}
	if v.All || t.top.size() <= smallTree {
		p.arrange = singly
	}
	for _, g := range p.arrange(t.top.children) {
		if g[0].isAgent && !v.All {
			p.housekeeping(g[0])
		} else {
			p.group(g, "", "")
		}
	}
	if t.top.files.count > 0 || len(t.top.contacts) > 0 {
		p.line("", paint(v.Dim, "(process unknown)"))
		p.details(group{&t.top}, "   ")
	}
	lost := make(map[string]int)
	var reasons []string
	for _, e := range t.dropped {
		if _, seen := lost[e.Reason]; !seen {
			reasons = append(reasons, e.Reason)
		}
		lost[e.Reason] += e.Count
	}
	for _, reason := range reasons {
		p.line("", v.droppedText(lost[reason], reason))
	}
	return p.out.Flush()
}

// Line returns one event on one line, for following a run.
func (v View) Line(e Event, by Process) string {
	var text string
	switch {
	case e.Kind == Dropped:
		return v.droppedText(e.Count, e.Reason)
	case e.Kind == Step:
		return v.stepText(e.Reason)
	case e.Kind == Prompt:
		return v.stepText("prompt: " + e.Reason)
	case e.Kind == Call:
		by.Argv, text = []string{"model"}, "asked for "+v.callText(by.Call)
		if e.Flagged {
			text = paint(v.Alarm, text+"  FLAGGED")
		}
	case e.Flagged && e.Kind == Exec:
		text = "ran " + v.command(argvOf(e), 0) + "  " + v.contactText(contact{reason: e.Reason, flagged: true})
	case e.Flagged || e.Refused || classOf(e) == traffic:
		text = v.contactText(contact{e.Kind, subject(e), e.Reason, e.Flagged, e.Refused})
	case e.Kind == Exec:
		text = "ran " + v.command(argvOf(e), 0)
	case e.Kind == Fork:
		text = paint(v.Dim, "forked")
	default:
		text = verb(e.Kind) + " " + v.fileText(fileEvent{e.Kind, e.Path, e.From})
	}
	who := fmt.Sprintf("%s %5d %-12s", e.Time.Local().Format("15:04:05.000"), e.PID, Shorten(by.Program(), 12))
	return paint(v.Dim, who) + " " + text
}

type printer struct {
	View
	out     *bufio.Writer
	arrange func([]*node) []group
}

func (p printer) line(margin, text string) {
	fmt.Fprintln(p.out, paint(p.Dim, margin)+text)
}

// group prints g after the margin first, and all below it after rest.
func (p printer) group(g group, first, rest string) {
	p.line(first, p.title(g, len([]rune(first))))
	below := g.children()
	if !p.All {
		g, below = g.unwrap()
	}
	children := p.arrange(below)
	margin := rest + "   "
	if len(children) > 0 {
		margin = rest + "│  "
	}
	p.details(g, margin)
	for i, child := range children {
		if i < len(children)-1 {
			p.group(child, rest+"├─ ", rest+"│  ")
		} else {
			p.group(child, rest+"└─ ", rest+"   ")
		}
	}
}

func (p printer) title(g group, indent int) string {
	n := g[0]
	switch {
	case n.step != "":
		return p.stepText(n.step)
	case n.isCall() && n.Call.Command != "" && !n.Call.ran:
		return p.callText(n.Call) + paint(p.Alarm, "  NOT RUN: the kernel saw no process for it")
	case n.isCall():
		return p.callText(n.Call)
	case len(g) > 1 && len(n.Argv) == 0:
		return paint(p.Dim, fmt.Sprintf("(forks) ×%d", len(g)))
	case len(g) > 1:
		return fmt.Sprintf("%s ×%d", n.job(), len(g)) + paint(p.Dim,
			"  first: "+p.command(n.Argv, indent+len(n.job())+14))
	case len(n.Argv) == 0:
		return paint(p.Dim, fmt.Sprintf("(a fork)  [%d]", n.PID))
	}
	return p.command(n.Argv, indent+8) + paint(p.Dim, fmt.Sprintf("  [%d]", n.PID))
}

func (p printer) contacts(g group, margin string) {
	contacts := g.contacts()
	for i, c := range contacts {
		if i == maxContacts && !p.All {
			p.line(margin, fmt.Sprintf("… and %d more hosts or flags", len(contacts)-i))
			break
		}
		text := p.contactText(c.item)
		if c.count > 1 {
			text += paint(p.Dim, fmt.Sprintf(" ×%d", c.count))
		}
		p.line(margin, text)
	}
}

// details prints what a group did on the network and to files.
func (p printer) details(g group, margin string) {
	p.contacts(g, margin)
	inside := func(file fileEvent) bool { return p.matters(file.path) || p.matters(file.from) }
	outside := func(file fileEvent) bool { return !inside(file) }
	for _, kind := range fileKinds {
		p.files(g.files(kind, inside), maxNamedInside, func(text string) { p.line(margin, text) })
		p.files(g.files(kind, outside), maxNamedOutside, func(text string) { p.line(margin, paint(p.Dim, text)) })
	}
}

// files names up to limit files of one kind, and sums up more by folder.
func (v View) files(files iter.Seq[fileEvent], limit int, line func(string)) {
	var first []fileEvent
	for file := range files {
		if first = append(first, file); len(first) > limit {
			break
		}
	}
	if len(first) > limit && !v.All {
		line(verb(first[0].kind) + " " + v.sum(files))
	} else if len(first) > 0 {
		for file := range files {
			line(verb(file.kind) + " " + v.fileText(file))
		}
	}
}

// sum counts files, and names the folders that have the most.
func (v View) sum(files iter.Seq[fileEvent]) string {
	total := 0
	counted := tallies(func(yield func(string) bool) {
		for file := range files {
			if total++; !yield(v.folderOf(file.path)) {
				return
			}
		}
	})
	slices.SortStableFunc(counted, func(a, b tally[string]) int { return cmp.Compare(b.count, a.count) })
	var places []string
	for _, folder := range counted[:min(len(counted), maxFolders)] {
		places = append(places, Shorten(visible.Line(folder.item), 60))
		if len(counted) > 1 {
			places[len(places)-1] += fmt.Sprintf(" (%d)", folder.count)
		}
	}
	if more := len(counted) - maxFolders; more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	return fmt.Sprintf("%d files in %s", total, strings.Join(places, ", "))
}

// folderOf returns the top folder of a project file, and the first few of any other.
func (v View) folderOf(file string) string {
	parts, keep := strings.Split(path.Dir(v.relative(file)), "/"), 4
	if v.inProject(file) {
		keep = 1
	} else if strings.HasPrefix(file, "/tmp/") {
		keep = 3
	}
	return strings.Join(parts[:min(len(parts), keep)], "/") + "/"
}

// matters reports whether a file is the project's, and not git's bookkeeping.
func (v View) matters(file string) bool {
	name, inGit := strings.CutPrefix(v.relative(file), ".git/")
	return v.inProject(file) && (!inGit || name == "config" || strings.HasPrefix(name, "hooks/"))
}

func (v View) inProject(file string) bool { return v.relative(file) != file }

func (v View) relative(file string) string {
	if v.Root == "" {
		return file
	}
	return strings.TrimPrefix(file, visible.UTF8(v.Root)+"/")
}

func (v View) fileText(file fileEvent) string {
	if file.kind == Rename {
		return visible.Line(v.relative(file.from) + " → " + v.relative(file.path))
	}
	return visible.Line(v.relative(file.path))
}

func (v View) command(argv []string, used int) string {
	if v.All {
		return CommandLine(argv)
	}
	return Shorten(CommandLine(argv), max(cmp.Or(v.Width, 100)-used, 48))
}

func (v View) contactText(c contact) string {
	text := verb(c.kind) + " " + visible.Line(c.what)
	mark := ""
	switch {
	case c.refused:
		mark = "REFUSED"
	case c.flagged:
		mark = "FLAGGED"
	case c.reason != "":
		return text + paint(v.Dim, "  "+visible.Line(c.reason))
	default:
		return text
	}
	if c.reason != "" {
		mark += ": " + visible.Line(c.reason)
	}
	return paint(v.Alarm, strings.TrimSpace(text+"  "+mark))
}

func (v View) stepText(reason string) string {
	if v.All {
		return "── " + visible.Line(reason)
	}
	return "── " + Shorten(visible.Line(reason), maxCallText)
}

func (v View) droppedText(count int, reason string) string {
	return paint(v.Alarm, fmt.Sprintf("dropped %d events: %s", count, visible.Line(reason)))
}

func verb(kind Kind) string {
	switch kind {
	case Write:
		return "wrote"
	case Delete:
		return "deleted"
	case Rename:
		return "renamed"
	case DNS:
		return "looked up"
	case Connect:
		return "connect to"
	case Request:
		return "asked"
	case Placeholder:
		return "sent a placeholder to"
	case Listen:
		return "listened on"
	}
	return visible.Line(string(kind))
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address) // without a port there is no host to match
	return host
}

func paint(colour func(string) string, s string) string {
	if colour == nil || s == "" {
		return s
	}
	return colour(s)
}
