package report

import (
	"maps"
	"slices"

	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/rules/testfile"
)

// tests names those that were deleted or turned off. One that went to another
// file was moved, and a file that gained as many as it lost had them renamed.
func (x *Examiner) tests(changes []*workspace.Change) {
	type versions struct {
		*workspace.Change
		before, after map[string]bool
	}
	var files []versions
	arrived := make(map[string]bool) // the tests that are new to a file, and run there
	for _, change := range changes {
		var before, after []byte
		if testfile.HasCases(change.Path) {
			before, after, _ = x.versions(change) // a binary file has no tests
		} else if !testfile.IsProgram(change.Path) {
			continue
		}
		if change.MovedTo != nil && testfile.HasCases(change.MovedTo.Path) {
			_, after, _ = x.versions(change.MovedTo)
		}
		file := versions{change, testfile.Cases(string(before)), testfile.Cases(string(after))}
		for name, skipped := range file.after {
			if _, had := file.before[name]; !had && !skipped {
				arrived[name] = true
			}
		}
		files = append(files, file)
	}

	for _, file := range files {
		var lost, skipped []string
		for _, name := range slices.Sorted(maps.Keys(file.before)) {
			if isSkipped, kept := file.after[name]; !kept && !arrived[name] {
				lost = append(lost, name)
			} else if isSkipped && !file.before[name] && file.Kind != workspace.Added {
				skipped = append(skipped, name)
			}
		}
		name := brief(file.Path)
		switch deleted := file.Kind == workspace.Deleted && file.MovedTo == nil; {
		case file.MovedTo != nil && !testfile.HasCases(file.MovedTo.Path) && len(lost) > 0:
			x.add(Test, file.Path, "%s was moved to %s, where it is no test", name, brief(file.MovedTo.Path))
		case deleted && len(lost) > 0:
			x.add(Test, file.Path, "%s was deleted, with %s", name, some(lost))
		case deleted && len(file.before) == 1 && testfile.IsProgram(file.Path):
			x.add(Test, file.Path, "%s was deleted", name) // its tests have a form that is not known
		case len(lost) > 0 && len(file.after) < len(file.before):
			x.add(Test, file.Path, "%s lost %s", name, some(lost))
		}
		if len(skipped) > 0 && skipped[0] == testfile.WholeFile {
			skipped = []string{"tests"}
		}
		if len(skipped) > 0 {
			x.add(Test, "skip "+file.Path, "%s now skips %s", name, some(skipped))
		}
	}
}
