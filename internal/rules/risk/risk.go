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
	Name string `json:"name"`
	// Reason says when the change would take effect.
	Reason string `json:"reason"`
}

// The names of flags.
const (
	Agent      = "agent-settings"
	Build      = "build-script"
	CI         = "ci"
	Conflict   = "conflict"
	Editor     = "editor"
	Executable = "executable"
	GitHook    = "git-hook"
	Git        = "git-settings"
	Link       = "link"
	Move       = "move"
	OnlyCopy   = "only-copy"
	Outside    = "outside-project"
	Secret     = "secret"
	Shell      = "shell"
	Tool       = "tool-settings"
	Worktree   = "worktree"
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

// BesideProject flags a file that was written outside the project.
func BesideProject() Flag { return Flag{Outside, "it lies outside the project"} }

// InWorktree flags a file of a worktree that was added inside.
func InWorktree() Flag {
	return Flag{Worktree, "it is in a worktree that the run added, which comes home whole"}
}

// PartOfMove flags a file that moves together with a flagged one.
func PartOfMove() Flag { return Flag{Move, "it moves together with a flagged file"} }

// Destroys flags a change that takes away what the user has nowhere else.
func Destroys() Flag {
	return Flag{OnlyCopy, "it destroys content of yours that is in no commit, so git cannot bring it back"}
}

// HasMarkers flags a file of a merge that was not finished.
func HasMarkers() Flag {
	return Flag{Conflict, "it has the markers of a conflict that the run left open"}
}

// DeletesRef flags the deletion of a branch or a tag.
func DeletesRef() Flag { return Flag{OnlyCopy, "the run deleted it, and you still have it"} }

// CommitsSecret flags commits that hold a secret, if only for a while.
func CommitsSecret() Flag {
	return Flag{Secret, "a commit holds a file that looks like a secret, which a push would publish"}
}

// HoldsPlaceholder flags a file that was made from a masked secret.
func HoldsPlaceholder() Flag {
	return Flag{Secret, "it holds the placeholder of a masked secret, not the real value"}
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
