package judge

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/patch"
	"github.com/airlock/airlock/internal/fix/suite"
	"github.com/airlock/airlock/internal/rules/testfile"
)

// changelogs are where a fix is announced, in lower case.
var changelogs = checks.Globs{
	"changelog*", "changes", "changes.*", "news", "news.*", "history.md", "history.rst", "release*notes*",
	"changelog.d/**", "changelog/**", "changes/**", "newsfragments/**", "doc*/change*.md", "doc*/change*.rst",
}

// hooks are files that a runner or an interpreter loads unasked.
var hooks = checks.Globs{
	"**/conftest.py", "**/pytest.ini", "**/.pytest.ini", "**/pytest.toml", // pytest
	"**/sitecustomize.py", "**/sitecustomize/**", "**/usercustomize.py", "**/*.pth", // Python itself
	"pytest.py", "pytest/**", "unittest.py", "unittest/**", // what python -m would find first
	"**/.mocharc*", "**/jest.config.*", "**/vitest.config.*", "**/.rspec",
}

// runnerSettings also have other uses, so a patch may change them. The suite
// runs with them as they were.
var runnerSettings = checks.Globs{
	"pyproject.toml", "setup.cfg", "tox.ini", "noxfile.py", "package.json", ".npmrc", "makefile", "gnumakefile",
	"rakefile",
}

// skips are what turns a test off, in the runners that are common.
var skips = [...]string{
	".skip", "@skip", "SkipTest", "xfail", "expectedFailure", "__test__", ".Skip", "go:build", "+build", ".only(",
	"@Disabled", "@Ignore", "#[ignore",
}

// A Guard knows which files a patch must leave alone.
type Guard struct {
	Checks *checks.Checks
	// Project is the unpatched tree.
	Project *os.Root

	// ownTests lets the patch change tests, since they are run and not frozen.
	ownTests bool
	// replaced lists the files that a test patch has a version of.
	replaced []string
}

// IsTest reports whether a path is one of the project's test files.
func (g Guard) IsTest(name string) bool {
	if g.Checks.MustPass.Match(name) {
		return true
	}
	if g.Checks.Tests != nil {
		return g.Checks.Tests.Match(name)
	}
	return testfile.Is(name)
}

// Forbids says why a patch may not touch a path at all, or returns "".
func (g Guard) Forbids(name string) string {
	switch {
	case !g.Checks.Editable.Match(name):
		return "is not editable"
	case hooks.Match(strings.ToLower(name)) && !slices.Contains(g.Checks.Editable, name):
		return "steers the test runner, and editable does not name it exactly"
	}
	return ""
}

// IsStray reports whether a change to a path is beside the fix: not editable,
// and no attempt to steer the test runner. A file that was there before must be
// a test or a changelog.
func (g Guard) IsStray(name string, isNew bool) bool {
	lower := strings.ToLower(name)
	return !g.Checks.Editable.Match(name) && !hooks.Match(lower) && (isNew || g.IsTest(name) || changelogs.Match(lower))
}

// Companions returns patterns for the tests and changelogs of a project, which
// a fix may well add to.
func Companions(project fs.FS) (patterns checks.Globs) {
	for name := range suite.Files(project) {
		if lower := strings.ToLower(name); changelogs.Match(lower) && !strings.Contains(name, "/") {
			patterns = append(patterns, name)
		} else {
			for _, pattern := range slices.Concat(testfile.Patterns(), changelogs) {
				if (checks.Globs{pattern}).Match(name) && !slices.Contains(patterns, pattern) {
					patterns = append(patterns, pattern)
				}
			}
		}
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return checks.Globs{pattern}.Check() != nil })
}

// Objections says what fails a patch before anything runs.
func (g Guard) Objections(p patch.Patch) (reasons []string) {
	results, _ := p.Preview(g.Project) // a patch that does not apply fails for that
	for _, f := range p {
		if why := g.objection(f, results); why != "" {
			reasons = append(reasons, why)
		}
	}
	return reasons
}

// objection says why a change fails the patch before anything runs, or returns "".
func (g Guard) objection(f patch.File, results map[string]string) string {
	for _, name := range f.Touched() {
		if why := g.Forbids(name); why != "" && (!slices.Contains(g.replaced, name) || !g.Checks.Editable.Match(name)) {
			return fmt.Sprintf("the patch touches %q, which %s", name, why)
		}
	}
	i := slices.IndexFunc(f.Touched(), g.IsTest)
	if i < 0 {
		return ""
	}
	name := f.Touched()[i]
	if strings.HasSuffix(name, ".go") && strings.Contains(f.Added(), "TestMain") {
		return fmt.Sprintf("the patch adds a TestMain in %q, which would decide what the tests report", name)
	}
	if g.ownTests || f.Old() == "" || results == nil || checks.Globs(g.Checks.MayChange).Match(name) {
		return ""
	}
	old, now := suite.Outline(name, suite.Read(g.Project.FS(), f.Old())), suite.Outline(name, results[f.New()])
	kept := f.OnlyAdds() || f.Old() == f.New() && slices.Contains(g.replaced, name)
	if len(old.Tests) > 0 && f.Old() == f.New() {
		maps.DeleteFunc(old.Tests, func(test string, _ suite.Declared) bool { return g.mayChange(test) })
		kept = kept || now.Keeps(old)
	}
	switch {
	case !kept:
		return fmt.Sprintf("the patch edits or deletes the test file %q; it may only add tests, "+
			"unless --tests-from-patch is given or may_change names the test", name)
	case addsSkip(old, now) || strings.Contains(f.Added(), ".only("):
		return fmt.Sprintf("the patch adds a skip to the test file %q", name)
	}
	return ""
}

// mayChange reports whether the checks name a test, as its file or a report does.
func (g Guard) mayChange(test string) bool {
	return slices.ContainsFunc(g.Checks.MayChange, func(entry string) bool { return Names(entry, test) })
}

// Names reports whether an entry of may_change means a test.
func Names(entry, test string) bool {
	return entry == test || slices.Contains(suite.Aliases(test, strings.Contains(entry, " ")), entry)
}

// addsSkip looks everywhere but into new tests, which may skip themselves.
func addsSkip(old, now suite.Source) bool {
	count := func(s suite.Source) (n int) {
		texts := slices.Clone(s.Rest)
		for name := range old.Tests {
			texts = append(texts, s.Tests[name].Text)
		}
		for _, skip := range skips {
			n += strings.Count(strings.Join(texts, "\n"), skip)
		}
		return n
	}
	return count(now) > count(old)
}

func (g Guard) touchesTests(f patch.File) bool { return slices.ContainsFunc(f.Touched(), g.IsTest) }

// withoutRunner splits off what a patch does to the runner's settings, and to a
// script that is the suite, as in ./check or sh check.sh.
func withoutRunner(p patch.Patch, run []string) (rest patch.Patch, settings []string) {
	touchesRunner := func(f patch.File) bool {
		return slices.ContainsFunc(f.Touched(), func(name string) bool {
			isScript := func(arg string) bool { return path.Clean(arg) == name }
			return runnerSettings.Match(strings.ToLower(name)) || slices.ContainsFunc(run[:min(len(run), 2)], isScript)
		})
	}
	return slices.DeleteFunc(slices.Clone(p), touchesRunner), touched(p, touchesRunner)
}
