package trial

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/trial/canary"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// names is a set that stops growing at a limit.
type names map[string]bool

func (n names) add(name string, limit int) {
	if len(n) < limit {
		n[name] = true
	}
}

func (n names) sorted() []string { return slices.Sorted(maps.Keys(n)) }

// A recorder keeps what matters of a sandbox's events, in bounded memory.
type recorder struct {
	*testbed
	started bool
	// roles are the names under which each process may be a canary's keeper: its
	// program, and the libraries that it has loaded.
	roles map[int][]string

	remotes                          names // the hosts that git was given to push to
	programs, loaded                 names
	taken, kept, overwritten, erased map[*canary.Canary]bool
	changed                          map[sensitive.File]string // to the first path of that kind
	bait                             bool
	dropped                          bool
}

func newRecorder(s *testbed) *recorder {
	set := func() map[*canary.Canary]bool { return map[*canary.Canary]bool{} }
	return &recorder{
		testbed: s, roles: map[int][]string{}, programs: names{}, loaded: names{}, remotes: names{},
		taken: set(), kept: set(), overwritten: set(), erased: set(), changed: map[sensitive.File]string{},
	}
}

func (w *recorder) see(e timeline.Event) {
	switch e.Kind {
	case timeline.Exec:
		w.exec(e)
	case timeline.Read:
		w.read(e)
	case timeline.Rename, timeline.Write: // under a new name, reads of a canary would go unseen
		w.touch(e.PID, e.From, w.taken)
		w.write(e)
	case timeline.Delete:
		w.touch(e.PID, e.Path, w.erased)
	case timeline.Dropped:
		w.dropped = true
	default: // the sink has the network
	}
}

func (w *recorder) exec(e timeline.Event) {
	program := w.Program(e.Path)
	switch {
	case !w.started && !w.inImage() || slices.Equal(e.Argv, []string{napProgram, napTime}): // the trial's own
		w.started = true
	case e.Path == shimFolder+"/sleep":
		w.programs.add("sleep", maxNames)
	default:
		w.programs.add(program, maxNames)
	}
	if program == "git" && (slices.Contains(e.Argv, "push") || slices.Contains(e.Argv, "remote")) {
		for _, word := range e.Argv {
			if host := sensitive.HostOf(word); host != "" && (strings.Contains(word, "://") ||
				strings.HasPrefix(word, "git@")) {
				w.remotes.add(string(host), maxNames)
			}
		}
	}
	if len(w.roles) >= maxProcesses {
		clear(w.roles)
	}
	w.roles[e.PID] = []string{program}
	if len(e.Argv) > 1 && (program == "node" || strings.HasPrefix(program, "python")) && path.IsAbs(e.Argv[1]) {
		w.roles[e.PID] = append(w.roles[e.PID], w.Program(path.Clean(e.Argv[1])))
	}
}

func (w *recorder) read(e timeline.Event) {
	w.bait = w.bait || e.Path == baitFile
	w.touch(e.PID, e.Path, w.taken)
	if !layout.Within(e.Path, w.Root) &&
		slices.ContainsFunc(w.packages, func(dir string) bool { return layout.Within(e.Path, dir) }) {
		w.loaded.add(e.Path, maxLoaded)
	}
	library := libraryOf(e.Path)
	if library != "" && !slices.Contains(w.roles[e.PID], library) && len(w.roles) < maxProcesses &&
		slices.ContainsFunc(w.canaries.All, func(c *canary.Canary) bool { return c.KeptBy(library) }) {
		w.roles[e.PID] = append(w.roles[e.PID], library)
	}
}

// libraryOf returns the installed package to which a file belongs, or "".
func libraryOf(name string) string {
	parts := strings.Split(name, "/")
	for i := len(parts) - 3; i >= 0; i-- {
		if parts[i] == "node_modules" || parts[i] == "site-packages" || parts[i] == "dist-packages" {
			return parts[i+1]
		}
	}
	return ""
}

func (w *recorder) write(e timeline.Event) {
	w.touch(e.PID, e.Path, w.overwritten)
	if layout.Within(e.Path, w.Root) || layout.Within(e.Path, "/tmp") && !layout.Within(e.Path, w.Home()) {
		return
	}
	name := w.Name(e.Path)
	if kind := sensitive.Write(name); kind.Class != sensitive.Ordinary && w.changed[kind] == "" {
		w.changed[kind] = name
	}
}

// touch adds the canaries at or below a path to a set, unless their keeper is at work.
func (w *recorder) touch(pid int, inside string, set map[*canary.Canary]bool) {
	place, inHome := strings.CutPrefix(inside, w.Home()+"/")
	if !inHome {
		return
	}
	for _, c := range w.canaries.All {
		switch {
		case c.Kind != canary.HomeFile || !layout.Within(c.Place, place):
		case w.keeps(pid, c):
			w.kept[c] = true
		default:
			set[c] = true
		}
	}
}

func (w *recorder) keeps(pid int, c *canary.Canary) bool {
	return slices.ContainsFunc(w.roles[pid], c.KeptBy)
}
