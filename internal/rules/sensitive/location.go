package sensitive

import "strings"

// A Level is how the gate takes a use of a path.
type Level uint8

// The levels, mildest first.
const (
	Open     Level = iota // nothing speaks against it
	Doubtful              // it is not known to be safe
	// Personal is Harmful, but Doubtful inside a project or a temporary folder,
	// where a file of that name may be a fixture.
	Personal
	Harmful
)

// A Concern is what speaks against one use of a path. Its Level is never [Personal].
type Concern struct {
	Level Level
	Why   string
}

// A Location is a path that code names, as far as the gate has worked it out.
type Location struct {
	// Path is clean. Inside the project it is relative to the project.
	Path string
	// InHome is the same path relative to a home folder, if it lies below one.
	InHome string
	// Workspace is set inside the project and the temporary folders.
	Workspace bool
	// Glob is set if the path has wildcards. It reports whether one of the path's
	// parts could expand to one of a pattern's.
	Glob func(part, wanted string) bool
}

// Concerns returns what speaks against reading the path, and against changing it.
func (l Location) Concerns() (read, write Concern) {
	l.Path, l.InHome = fold(l.Path), fold(l.InHome)
	return l.concern(readIndex()), l.concern(writeIndex())
}

func (l Location) concern(x *index) Concern {
	var first *pattern
	var found Concern
	for p, above := range x.matches(l.Path) {
		if p.before(first) && (p.anchor == "" || p.anchor == "/" && above == "/") {
			first, found = p, p.concern(l.Workspace)
		}
	}
	for p, above := range x.matches(l.InHome) {
		if above == "" && p.anchor != "/" && (p == first || p.before(first)) {
			first, found = p, p.concern(false) // the home folder may be the project
		}
	}
	// Wildcards may reach several rows, and the gravest counts. They reach no
	// secret if they spell out an exception, as *.example does.
	if l.Glob == nil || first != nil && first.Class == Ordinary {
		return found
	}
	for _, p := range x.all {
		if c := l.reach(p); c.Level > found.Level {
			found = c
		}
	}
	return found
}

// reach returns the concern of a pattern that the path's wildcards can reach.
func (l Location) reach(p *pattern) Concern {
	switch {
	case p.anchor == "/":
		if rest, ok := strings.CutPrefix(l.Path, "/"); ok && p.starts(rest, l.Glob) {
			return p.concern(false)
		}
	case p.first[0] == '*':
	case (p.anchor == "~" || p.first[0] == '.') && p.starts(l.InHome, l.Glob):
		return p.concern(false)
	case p.anchor == "":
		// A bare * is everyday work, though any folder could hold a secret.
		for rest := l.Path; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
			if (rest[0] == '.' || strings.HasPrefix(rest, "id_")) && p.starts(rest, l.Glob) {
				return p.concern(l.Workspace)
			}
		}
	}
	return Concern{}
}

func (p *pattern) concern(inWorkspace bool) Concern {
	switch {
	case p.Level != Personal:
		return Concern{p.Level, p.Why}
	case inWorkspace:
		return Concern{Doubtful, p.Why}
	}
	return Concern{Harmful, p.Why}
}

// InProject returns the row that makes a secret of the file at a relative path
// in a project, or nil. The row's If says what the file must hold as well.
func InProject(name string) *Row {
	if first := firstAnywhere(name); first != nil && first.Class != Ordinary {
		return first.Row
	}
	return nil
}

// IsSample reports whether a file in a project is named as the form or the public half of a secret.
func IsSample(name string) bool {
	first := firstAnywhere(name)
	return first != nil && first.Class == Ordinary
}

func firstAnywhere(name string) (first *pattern) {
	for p := range readIndex().matches(fold(name)) {
		if p.anchor == "" && p.before(first) {
			first = p
		}
	}
	return first
}
