package suite

import (
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/lazyregexp"
	"github.com/airlock/airlock/internal/base/textfile"
)

// Usual returns the commands by which a project may run its tests, the likeliest first.
func Usual(project fs.FS) (commands [][]string) {
	for _, l := range languages() {
		commands = append(commands, usual(project, l, nil)...)
	}
	return commands
}

// Find returns the likeliest command that runs some test files, or nil. They are
// given by path with their text, since the project may not have them yet.
func Find(project fs.FS, files map[string]string) []string {
	count := map[*language]int{}
	for file := range files {
		count[languageOf(file)]++
	}
	likeliest := languages()
	slices.SortStableFunc(likeliest, func(a, b *language) int { return count[b] - count[a] })
	for _, l := range likeliest {
		if commands := usual(project, l, files); len(commands) > 0 {
			return commands[0]
		}
	}
	return nil
}

func usual(project fs.FS, l *language, coming map[string]string) [][]string {
	switch {
	case l == &golang && has(project, "go.mod"):
		return [][]string{{"go", "test", "-vet=off", "./..."}}
	case l == &rust && has(project, "Cargo.toml"):
		return [][]string{{"cargo", "test", "--workspace"}, {"cargo", "test"}} // a member may be for another system
	case l == &java && has(project, "pom.xml"):
		return [][]string{{"mvn", "test"}}
	case l == &java && has(project, "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return [][]string{{Gradle(project), "test"}}
	case l == &python:
		return pythonSuites(project, coming)
	case l == &javascript:
		return nodeSuites(project, coming)
	}
	return nil
}

// Gradle returns the program that builds a Gradle project.
func Gradle(project fs.FS) string {
	if has(project, "gradlew") {
		return "./gradlew"
	}
	return "gradle"
}

func pythonSuites(project fs.FS, coming map[string]string) [][]string {
	own := slices.DeleteFunc(slices.Sorted(maps.Keys(coming)), func(name string) bool { return !isPythonTest(name) })
	files := append(own, pythonTests(project)...)
	if len(files) == 0 && !has(project, "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "requirements.txt") {
		return nil
	}
	pytest, unittest := []string{"python3", "-m", "pytest"}, []string{"python3", "-m", "unittest"}
	// By itself, unittest looks only into folders that are packages.
	top := "."
	if len(files) > 0 {
		top = path.Dir(files[0])
	}
	for top != "." && has(project, top+"/__init__.py") {
		top = path.Dir(top)
	}
	if top != "." {
		unittest = append(unittest, "discover", "-s", top)
	}
	if UsesPytest(project) ||
		slices.ContainsFunc(own, func(name string) bool { return needsPytest(name, coming[name]) }) {
		return [][]string{pytest, unittest}
	}
	return [][]string{unittest, pytest}
}

// pythonTests returns the first few files that a runner would collect, the shallowest first.
func pythonTests(project fs.FS) (files []string) {
	for name := range Files(project) {
		if isPythonTest(name) && len(files) < maxSampled && len(Outline(name, Read(project, name)).Tests) > 0 {
			files = append(files, name)
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return files
}

// UsesPytest reports whether a project has tests that only pytest runs, or names it in its settings.
func UsesPytest(project fs.FS) bool {
	named := func(name string) bool { return strings.Contains(Read(project, name), "pytest") }
	return has(project, "pytest.ini", "conftest.py", "tests/conftest.py") ||
		slices.ContainsFunc([]string{"pyproject.toml", "setup.cfg", "tox.ini", "setup.py"}, named) ||
		slices.ContainsFunc(pythonTests(project), func(name string) bool {
			return needsPytest(name, Read(project, name))
		})
}

func isPythonTest(name string) bool {
	return strings.HasSuffix(name, "_test.py") || strings.HasPrefix(path.Base(name), "test") && path.Ext(name) == ".py"
}

func needsPytest(name, text string) bool {
	return strings.Contains(text, "pytest") || strings.Contains("\n"+text, "\ndef test") ||
		!strings.HasPrefix(path.Base(name), "test") || !strings.Contains(text, "TestCase")
}

// linter matches the steps of a test script that neither build nor test.
var linter = lazyregexp.New(`lint|prettier|biome|standard|\bxo\b|format|--noEmit|\btsd\b`)

var firstMocha = lazyregexp.New(`^"[~^]?1\.`)

// nodeSuites takes from the test script its runner and what builds for it. A
// failed build does not stop the runner, since new tests may not compile yet.
func nodeSuites(project fs.FS, coming map[string]string) [][]string {
	whole, m := []string{"npm", "test"}, readManifest(project)
	steps, _ := scriptOf(project, whole)
	if i := slices.IndexFunc(steps, func(s scriptStep) bool { r, _ := runnerOf(s.words); return r != nil }); i >= 0 {
		// Mocha 1 starts _mocha in a way that loses all its output on today's Node.
		if at := slices.Index(steps[i].words, "mocha"); at >= 0 && firstMocha().Match(m.DevDependencies["mocha"]) {
			steps[i].words[at] = "_mocha"
		}
		var kept []scriptStep
		for _, step := range steps[:i] {
			if !linter().MatchString(strings.Join(slices.Concat(step.within, step.words), " ")) {
				kept = append(kept, scriptStep{words: step.words})
			}
		}
		return [][]string{{"sh", "-c", joined(append(kept, steps[i]))}}
	}
	var commands [][]string
	for _, name := range []string{"vitest", "jest", "mocha"} {
		switch {
		case m.DevDependencies[name] == nil && m.Dependencies[name] == nil:
		case has(project, ".pnp.cjs"):
			commands = append(commands, []string{"yarn", name})
		default:
			commands = append(commands, []string{"node_modules/.bin/" + name})
		}
	}
	if m.Scripts["test"] != "" {
		commands = append(commands, whole)
	}
	for _, text := range coming {
		if strings.Contains(text, "node:test") {
			return append(commands, []string{"node", "--test"})
		}
	}
	for name := range Files(project) {
		if languageOf(name) == &javascript && strings.Contains(name, "test") &&
			strings.Contains(Read(project, name), "node:test") {
			return append(commands, []string{"node", "--test"})
		}
	}
	return commands
}

// Builds reports whether a project has a step that makes what runs from what is edited.
func Builds(project fs.FS) bool {
	return readManifest(project).Scripts["build"] != "" ||
		has(project, "Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "tsconfig.json")
}

// Files returns a project's own regular files, without its dependencies and what it has built.
func Files(project fs.FS) iter.Seq[string] {
	return func(yield func(string) bool) {
		_ = fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
			switch base := path.Base(name); {
			case err != nil || name == ".":
			case entry.IsDir() && (base[0] == '.' || slices.Contains(foreign[:], base)):
				return fs.SkipDir
			case entry.Type().IsRegular() && !yield(name):
				return fs.SkipAll
			}
			return nil
		})
	}
}

var foreign = [...]string{"node_modules", "vendor", "target", "site-packages", "venv", "dist", "build"}

func has(project fs.FS, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := fs.Stat(project, name)
		return err == nil
	})
}

// Read returns the text of a regular file that is not too large to be source, and else nothing.
func Read(project fs.FS, name string) string {
	if info, err := fs.Stat(project, name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSource {
		return ""
	}
	data, _ := fs.ReadFile(project, name)
	return string(textfile.Clean(data))
}
