// Package risk says which changes could run on the user's machine later
// without the user calling them: by opening an editor, entering a folder,
// committing, building or installing. It does no I/O.
//
// A flag is a reason to look, and the lack of one is no verdict: any source
// file runs once its project is run.
package risk

import (
	"slices"
	"strings"
)

// A Flag is one reason why a change is not applied by default.
type Flag struct {
	// Name is one of the constants below.
	Name string
	// Reason says when the change would take effect.
	Reason string
}

// The names of flags.
const (
	Agent      = "agent-settings"
	Build      = "build-script"
	CI         = "ci"
	Editor     = "editor"
	Executable = "executable"
	GitHook    = "git-hook"
	Git        = "git-settings"
	Link       = "link"
	Outside    = "outside-project"
	Shell      = "shell"
	Tool       = "tool-settings"
)

// NewExecutable flags a file that could not be run before.
func NewExecutable() Flag { return Flag{Executable, "it is a new executable"} }

// OutsideLink flags a link that does not provably stay in the project.
func OutsideLink() Flag { return Flag{Link, "it is a link that leads outside the project"} }

// LinkToFlagged flags a harmless name for a place that is not.
func LinkToFlagged() Flag {
	return Flag{Link, "it is a link to settings or hooks, which writing to it would change"}
}

// OutsideProject flags a change to the user's own files.
func OutsideProject() Flag {
	return Flag{Outside, "it is yours, not the project's: your agent reads it in every project, sandbox or not"}
}

// WholeRepository flags the insides of a git folder that was made or removed.
func WholeRepository() Flag {
	return Flag{Git, "it is part of a whole git folder, made or removed inside, that git has not checked"}
}

// BareRepository flags a file that makes git take a plain folder for a repository.
func BareRepository() Flag {
	return Flag{Git, "it makes git treat this folder as a repository, and obey its config"}
}

// Names returns the flags' names, and never nil.
func Names(flags []Flag) []string {
	names := make([]string, len(flags))
	for i, flag := range flags {
		names[i] = flag.Name
	}
	return names
}

// Unusual returns those flags that are not to be expected among installed
// dependencies and build output, which are full of executables and manifests.
func Unusual(flags []Flag) []Flag {
	var unusual []Flag
	for _, flag := range flags {
		if !slices.Contains([]string{Build, CI, Executable, Tool}, flag.Name) {
			unusual = append(unusual, flag)
		}
	}
	return unusual
}

// ClimbsAfterDescending reports whether a link's target has ".." after a name.
// Where that leads depends on whether the name is, or one day becomes, a link.
func ClimbsAfterDescending(target string) bool {
	descended := false
	for part := range strings.SplitSeq(target, "/") {
		if part == ".." && descended {
			return true
		}
		descended = descended || part != ".." && part != "." && part != ""
	}
	return false
}
