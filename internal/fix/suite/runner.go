package suite

import (
	_ "embed"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// reportFile is where runners are told to write, at the project's root.
const reportFile = ".airlock-report"

//go:embed unittest_report.py
var unittestReport string

// A runner is a program that can be made to name every test, and to go on after a failure.
type runner struct {
	name     string
	language *language
	// starts reports whether a command, whose program has lost its folder, starts the runner.
	starts func(argv []string) bool
	// flags go at the end of the command. "REPORT" stands for the report's path.
	flags, env []string
	// adapt, if set, makes any other change to the command.
	adapt func(argv []string, report string) []string
	// reports are patterns for the files to read. With none, standard output is read.
	reports []string
	read    func(r *Report, data []byte, root string)
}

func runners() []runner {
	own := []string{reportFile}
	anywhere := func(read func(*Report, []byte)) func(*Report, []byte, string) {
		return func(r *Report, data []byte, _ string) { read(r, data) }
	}
	junit := anywhere((*Report).readJUnit)
	return []runner{
		{
			name: "go test", language: &golang, starts: begins("go test"), read: anywhere((*Report).readGoEvents),
			adapt: func(argv []string, _ string) []string { return slices.Insert(argv, 2, "-json") },
		},
		{
			name: "pytest", language: &python, reports: own, read: junit,
			starts: begins("pytest", "py.test", "python -m pytest"),
			flags:  []string{"--junitxml=REPORT", "--continue-on-collection-errors", "--maxfail=0"},
		},
		{
			name: "unittest", language: &python, starts: begins("python -m unittest"), reports: own, read: junit,
			adapt: func(argv []string, report string) []string {
				i := slices.Index(argv, "-m")
				return slices.Replace(argv, i, i+2, "-c", unittestReport, report)
			},
		},
		{
			name: "vitest", language: &javascript, starts: begins("vitest"), reports: own, read: (*Report).readJest,
			flags: []string{"--reporter=json", "--outputFile=REPORT"}, env: []string{"CI=true"}, // or it would watch
		},
		{
			name: "jest", language: &javascript, starts: begins("jest", "jest.js"), reports: own,
			read:  (*Report).readJest,
			flags: []string{"--json", "--outputFile=REPORT", "--bail=0", "--ci"},
		},
		{
			name: "mocha", language: &javascript, starts: begins("mocha", "_mocha"),
			read:  anywhere((*Report).readMocha),
			flags: []string{"--reporter", "xunit"},
			adapt: func(argv []string, _ string) []string {
				// Some versions refuse a second reporter.
				if i := max(slices.Index(argv, "--reporter"), slices.Index(argv, "-R")); i >= 0 {
					argv = slices.Delete(argv, i, min(i+2, len(argv)))
				}
				return slices.DeleteFunc(argv, func(word string) bool {
					return word == "--bail" || word == "-b" || strings.HasPrefix(word, "--reporter=")
				})
			},
		},
		{
			name: "node --test", language: &javascript, reports: own, read: anywhere((*Report).readTAP),
			starts: func(argv []string) bool {
				return (argv[0] == "node" || argv[0] == "tsx") && slices.Contains(argv, "--test")
			},
			adapt: nodeReporter,
		},
		{
			name: "cargo test", language: &rust, starts: begins("cargo test"), read: anywhere((*Report).readLibtest),
			adapt: func(argv []string, _ string) []string {
				argv = slices.DeleteFunc(argv, func(word string) bool {
					return word == "--no-fail-fast" || word == "-q" || word == "--quiet"
				})
				// Cargo names each program on one stream, and its tests on the other.
				return slices.Concat([]string{"sh", "-c", `exec "$@" 2>&1`, "sh"},
					slices.Insert(argv, 2, "--no-fail-fast"))
			},
		},
		{
			name: "maven", language: &java, starts: begins("mvn", "mvnw"), read: junit,
			flags:   []string{"--batch-mode", "--offline", "-Dmaven.test.failure.ignore=true"},
			reports: []string{"**/surefire-reports/TEST-*.xml", "**/failsafe-reports/TEST-*.xml"},
		},
		{
			name: "gradle", language: &java, starts: begins("gradle", "gradlew"), read: junit,
			flags:   []string{"--offline", "--no-daemon", "--no-build-cache", "--continue"},
			reports: []string{"**/test-results/**/TEST-*.xml"},
		},
	}
}

// begins matches a command by its first words.
func begins(prefixes ...string) func([]string) bool {
	return func(argv []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool {
			words := strings.Fields(prefix)
			return len(argv) >= len(words) && slices.Equal(argv[:len(words)], words)
		})
	}
}

// nodeReporter puts TAP in place of any other reporter. Node takes options only before its files.
func nodeReporter(argv []string, report string) (adapted []string) {
	for i := 0; i < len(argv); i++ {
		switch word := argv[i]; {
		case word == "--test":
			adapted = append(adapted, word, "--test-reporter=tap", "--test-reporter-destination="+report)
		case !strings.HasPrefix(word, "--test-reporter"):
			adapted = append(adapted, word)
		case !strings.Contains(word, "="):
			i++
		}
	}
	return adapted
}

// wrappers start the command that follows them, perhaps after options of their own.
var wrappers = [...]string{
	"npx", "pnpm", "yarn", "npm", "node", "env", "cross-env", "c8", "nyc", "uv", "poetry", "pdm", "coverage", "timeout",
}

// runnerOf finds the runner that a simple command starts, and the word that names it.
func runnerOf(argv []string) (found *runner, at int) {
	for at = range argv {
		program := path.Base(argv[at])
		if strings.HasPrefix(program, "python") {
			program = "python"
		}
		words := append([]string{program}, argv[at+1:]...)
		for _, r := range runners() {
			if r.starts(words) {
				return &r, at
			}
		}
		if !slices.Contains(wrappers[:], path.Base(argv[0])) && !strings.Contains(argv[0], "=") {
			break
		}
	}
	return nil, 0
}

// A Command is a suite's command, changed so that it names every test.
type Command struct {
	Argv, Env []string
	// Reports are patterns for the files that it writes for [Command.Read].
	Reports []string

	root   string
	runner *runner // nil if it is not known
}

// Instrument adapts the command of a suite in the project at the path root.
// If report is set, the command itself writes that file of JUnit XML.
func Instrument(project fs.FS, root string, argv []string, report string) Command {
	c := Command{Argv: argv, root: root}
	if report != "" {
		c.Reports = []string{escapeGlob.Replace(report)}
		c.runner = &runner{name: "JUnit XML", read: func(r *Report, data []byte, _ string) { r.readJUnit(data) }}
		return c
	}
	if steps, ok := scriptOf(project, argv); ok {
		// Only one command can own the report.
		starts := func(s scriptStep) bool { r, _ := runnerOf(s.words); return r != nil }
		if i := slices.IndexFunc(steps, starts); i >= 0 && !slices.ContainsFunc(steps[i+1:], starts) {
			steps[i].rewrite(c.adapt)
			c.Argv = shellCommand(root, steps)
		}
	} else {
		c.Argv = c.adapt(argv)
	}
	if c.runner == nil {
		c.Env = []string{"PYTEST_ADDOPTS=-rA --color=no", "NO_COLOR=1"}
	}
	return c
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

func (c *Command) adapt(argv []string) []string {
	r, at := runnerOf(argv)
	if r == nil {
		return argv
	}
	report, own := path.Join(c.root, reportFile), slices.Clone(argv[at:])
	if r.adapt != nil {
		own = r.adapt(own, report)
	}
	for _, flag := range r.flags {
		own = append(own, strings.Replace(flag, "REPORT", report, 1))
	}
	c.runner, c.Env, c.Reports = r, r.env, r.reports
	return slices.Concat(argv[:at], own)
}

// Runner names how the tests' results are read.
func (c Command) Runner() string {
	if c.runner == nil {
		return "text"
	}
	return c.runner.name
}

// Runs reports whether the runner could be the one for a test file.
func (c Command) Runs(file string) bool {
	l := languageOf(file)
	return l != nil && (c.runner == nil || c.runner.language == nil || c.runner.language == l)
}

// Read adds to r the tests that one run named, in its output or in its reports.
func (c Command) Read(r *Report, stdout, stderr string, reports [][]byte) {
	switch {
	case c.runner == nil:
		r.readText(stdout + "\n" + stderr)
	case len(c.Reports) == 0:
		c.runner.read(r, []byte(stdout), c.root)
	}
	for _, data := range reports {
		c.runner.read(r, data, c.root)
	}
}
