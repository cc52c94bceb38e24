package report

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/rules/manifest"
	"github.com/airlock/airlock/internal/rules/risk"
)

func (x *Examiner) examineChanges(diff *workspace.Diff) {
	x.tests(diff.Files)
	for _, change := range diff.Files {
		if onlyDependencies := x.dependencies(change); !onlyDependencies && !x.onlyTracking(change) {
			x.runsLater(change, change.Flags)
		}
	}
	for _, group := range diff.Ignored {
		if !risk.RebuildableFolder(path.Clean(group.Path), func(string) bool { return true }) || group.Loose {
			for _, change := range group.Members {
				x.runsLater(change, risk.Unusual(change.Flags))
			}
		}
	}
	for _, skipped := range diff.Skipped {
		x.add(Incomplete, skipped.Path, "%s was not compared: %s", brief(skipped.Path), skipped.Reason)
	}
	x.mismatches(diff.Files)
}

// inert lists the flags that do not say that a file will be run unasked.
var inert = []string{risk.Executable, risk.Move, risk.OnlyCopy, risk.Secret, risk.Worktree}

func (x *Examiner) runsLater(change *workspace.Change, flags []risk.Flag) {
	i := slices.IndexFunc(flags, func(flag risk.Flag) bool { return !slices.Contains(inert, flag.Name) })
	if i >= 0 && change.MovedTo == nil {
		x.add(RunsLater, change.Path, "%s was %s: %s", brief(change.Path), change.Kind, flags[i].Reason)
	}
}

// onlyTracking reports whether a change is the one that git push -u and git switch make to git's settings.
func (x *Examiner) onlyTracking(change *workspace.Change) bool {
	if change.Path != ".git/config" || change.Kind != workspace.Modified {
		return false
	}
	before, after, isText := x.versions(change)
	return isText && gitfile.SameButForTracking(before, after)
}

// versions returns a file's text before and after, and makes a concern of a failure.
func (x *Examiner) versions(change *workspace.Change) (before, after []byte, ok bool) {
	old, now, isText, err := change.Versions()
	x.failed(err)
	return textfile.Clean([]byte(old)), textfile.Clean([]byte(now)), isText
}

// dependencies names those that a manifest gained. It reports whether they are
// all that the change could make run.
func (x *Examiner) dependencies(change *workspace.Change) (only bool) {
	read := manifest.Reader(change.Path)
	if read == nil || change.Kind == workspace.Deleted {
		return false
	}
	before, after, isText := x.versions(change)
	if change.MovedFrom != nil {
		before, _, _ = x.versions(change.MovedFrom)
	}
	now, err := read(after)
	if !isText || err != nil {
		x.add(Incomplete, change.Path, "%s cannot be read, so its dependencies are not known", brief(change.Path))
		return false
	}
	old, _ := read(before) // if it was new or broken, all count as new
	known := make(map[string]bool)
	for _, name := range old {
		known[name] = true
	}
	added := slices.DeleteFunc(now, func(name string) bool {
		defer func() { known[name] = true }()
		return known[name]
	})
	if len(added) == 0 {
		return false
	}
	x.add(Dependency, change.Path, "%s gained %s", brief(change.Path), some(added))
	if risk.JudgedByContent(change.Path) {
		return risk.OnlyInertEdits(lessDependencies(before), lessDependencies(after))
	}
	return manifest.IsList(change.Path)
}

func lessDependencies(text []byte) []byte {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(text, &fields) // what is not JSON has none
	maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool {
		return strings.HasSuffix(strings.ToLower(key), "dependencies")
	})
	text, _ = json.Marshal(fields) // it was JSON a moment ago
	return text
}

// mismatches names the changes that the agent, or a program of its own such as a
// hook, made for no tool call.
func (x *Examiner) mismatches(changes []*workspace.Change) {
	if x.run.Agent == "" {
		return
	}
	writers, unasked := x.run.Writers(), make(map[string][]string)
	for _, change := range changes {
		if by, known := writers.Of(change.Path); known && by.Unasked() && !change.IsFolder() {
			unasked[author(by)] = append(unasked[author(by)], change.Path)
		}
	}
	for _, by := range slices.Sorted(maps.Keys(unasked)) {
		x.add(Mismatch, by, "%s changed %s for no tool call: %s",
			by, plural.Count(len(unasked[by]), "file", "files"), some(unasked[by]))
	}
}
