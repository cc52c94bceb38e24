// Package suite reads what a project's test runner says, and tells regressions
// from tests that already failed or are flaky. It does no I/O.
//
// Patched code can print anything, so nothing here is evidence for a patch.
package suite

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Status is how a test ended. A later one is worse; zero is not having run.
type Status int

// The ways to end.
const (
	Passed Status = iota + 1
	Skipped
	Failed
)

// A Report is one run of a suite.
type Report struct {
	// OK says that it exited with 0, and Stopped that it ran into a limit.
	OK, Stopped bool
	Tests       map[string]Status
}

// AnyPassed reports whether the suite or one of its tests passed.
func (r *Report) AnyPassed() bool {
	return r.OK || slices.Contains(slices.Collect(maps.Values(r.Tests)), Passed)
}

// A dialect is a line in which some runner names a test and its status.
type dialect struct {
	line *regexp.Regexp
	// pending marks Go's lines, whose package is named only afterwards.
	pending bool
}

var dialects = sync.OnceValue(func() []dialect {
	line := regexp.MustCompile
	return []dialect{
		{line(`^\s*--- (?P<status>PASS|FAIL|SKIP): (?P<name>\S+) \(`), true},                                 // go test -v
		{line: line(`^(?P<status>ok|FAIL) *\t(?P<name>\S+)`)},                                                // its packages
		{line: line(`^(?P<status>PASSED|FAILED|ERROR) (?P<name>[^\s(]\S*?(?:\[.*?\])?)(?: - .*)?$`)},         // pytest -rA
		{line: line(`^test (?P<name>.+?)(?: \(line \d+\))? \.\.\. (?P<status>ok|FAILED|ignored)`)},           // cargo test
		{line: line(`^(?P<name>\S.*?) \.\.\. (?P<status>ok|FAIL|ERROR|skipped)\b`)},                          // unittest -v
		{line: line(`^(?P<status>FAIL|ERROR): (?P<name>\w+ \([\w.]+\))`)},                                    // its summary
		{line: line(`(?i)^\s*ok \d+ (?:- )?(?P<name>.*?) # (?P<status>skip|todo)`)},                          // TAP
		{line: line(`^\s*(?P<status>ok|not ok) \d+ (?:- )?(?P<name>.*?)(?: # .*)?$`)},                        // TAP
		{line: line(`^\s*(?P<status>[✓✔✕✖×]) (?P<name>.*?)(?: \(\d+ tests?\))?(?: \(?[\d.]+ ?m?s\)?)?\s*$`)}, // node, jest, mocha, vitest
	}
})

func statusOf(word string) Status {
	switch strings.ToLower(word) {
	case "pass", "passed", "ok", "✓", "✔":
		return Passed
	case "skip", "skipped", "ignored", "todo":
		return Skipped
	}
	return Failed
}

// note keeps the worst status of tests that share a name.
func (r *Report) note(name string, status Status) {
	if r.Tests == nil {
		r.Tests = map[string]Status{}
	}
	name = name[:min(len(name), maxName)]
	r.Tests[name] = max(r.Tests[name], status)
}

// ReadOutput adds the tests that a runner's output names.
func (r *Report) ReadOutput(output string) {
	var pending Report
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		var event struct{ Action, Package, Test string } // go test -json
		if strings.HasPrefix(line, "{") && json.Unmarshal([]byte(line), &event) == nil {
			if slices.Contains([]string{"pass", "fail", "skip"}, event.Action) {
				r.note(strings.TrimSpace(event.Package+" "+event.Test), statusOf(event.Action))
			}
			continue
		}
		for _, d := range dialects() {
			match := d.line.FindStringSubmatch(line)
			if match == nil {
				continue
			}
			name, status := match[d.line.SubexpIndex("name")], statusOf(match[d.line.SubexpIndex("status")])
			if d.pending {
				pending.note(name, status)
			} else {
				r.note(name, status)
				r.take(name+" ", &pending)
			}
			break
		}
	}
	r.take("", &pending)
}

func (r *Report) take(prefix string, pending *Report) {
	for name, status := range pending.Tests {
		r.note(prefix+name, status)
	}
	pending.Tests = nil
}

// ReadJUnit adds the tests in a file of JUnit XML, as far as it is well formed.
func (r *Report) ReadJUnit(data []byte) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "testcase" {
			continue
		}
		var test struct {
			Class   string    `xml:"classname,attr"`
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
			Error   *struct{} `xml:"error"`
			Skipped *struct{} `xml:"skipped"`
		}
		status := Passed
		if decoder.DecodeElement(&test, &start) != nil || test.Failure != nil || test.Error != nil {
			status = Failed
		} else if test.Skipped != nil {
			status = Skipped
		}
		r.note(strings.TrimSpace(test.Class+" "+test.Name), status)
	}
}

// Verbose returns a suite's command and variables, changed so that the runners
// which are quiet by default name every test.
func Verbose(argv []string) (verbose, env []string) {
	env = []string{"PYTEST_ADDOPTS=-rA --color=no"}
	if len(argv) > 1 && path.Base(argv[0]) == "go" && argv[1] == "test" {
		return slices.Insert(slices.Clone(argv), 2, "-v"), env
	}
	if len(argv) > 2 && argv[1] == "-m" && argv[2] == "unittest" {
		return append(slices.Clone(argv), "-v"), env
	}
	return argv, env
}
