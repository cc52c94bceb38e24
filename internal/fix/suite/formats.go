package suite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"strings"

	"github.com/airlock/airlock/internal/base/lazyregexp"
)

// readGoEvents reads go test -json. A test that started and never ended has
// failed, and so has a package that failed in none of its tests.
func (r *Report) readGoEvents(data []byte) {
	type test struct{ Package, Test string }
	running, explained := map[test]bool{}, map[string]bool{}
	for line := range bytes.Lines(data) {
		var event struct {
			test
			Action string
		}
		if json.Unmarshal(line, &event) != nil {
			continue
		}
		ended := event.Action == "pass" || event.Action == "fail" || event.Action == "skip"
		switch {
		case event.Test != "" && event.Action == "run":
			running[event.test] = true
		case event.Test != "" && ended:
			delete(running, event.test)
			r.note(statusOf(event.Action), event.Package, event.Test)
			explained[event.Package] = explained[event.Package] || event.Action == "fail"
		case event.Action == "fail" && !explained[event.Package]:
			r.note(Failed, event.Package)
		}
	}
	for t := range running {
		r.note(Failed, t.Package, t.Test)
	}
}

// readJest reads the JSON of Jest and Vitest. A file that failed in none of its
// tests stands as a test of its own.
func (r *Report) readJest(data []byte, root string) {
	var report struct {
		TestResults []struct {
			Name, Status     string
			AssertionResults []struct {
				AncestorTitles []string
				Title, Status  string
			}
		}
	}
	_ = json.Unmarshal(data, &report) // what cannot be read has vanished
	for _, file := range report.TestResults {
		name, explained := strings.TrimPrefix(file.Name, root+"/"), false
		for _, test := range file.AssertionResults {
			r.note(statusOf(test.Status), name,
				strings.TrimSpace(strings.Join(test.AncestorTitles, " ")+" "+test.Title))
			explained = explained || test.Status == "failed"
		}
		if file.Status == "failed" && !explained {
			r.note(Failed, name)
		}
	}
}

// readJUnit reads JUnit XML, as far as it is well formed.
func (r *Report) readJUnit(data []byte) {
	// Mocha leaves in the control characters of a message, which XML forbids.
	decoder := xml.NewDecoder(bytes.NewReader(bytes.Map(func(c rune) rune {
		if c < ' ' && c != '\n' {
			return ' '
		}
		return c
	}, controlReference().ReplaceAll(data, []byte(" ")))))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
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
		r.note(status, test.Class, test.Name)
	}
}

// readMocha reads the JUnit XML with which Mocha's output ends. Only later
// versions can write it to a file.
func (r *Report) readMocha(output []byte) {
	if start := bytes.LastIndex(output, []byte("<testsuite ")); start >= 0 {
		r.readJUnit(output[start:])
	}
}

var controlReference = lazyregexp.New(`&#(?:x0*[01]?[[:xdigit:]]|0*(?:[12]?\d|3[01]));`)

// readTAP reads what Node's runner writes: each test is announced as a subtest,
// four spaces deeper than the one that holds it, and its result has details.
// A group counts only if it failed in none of its tests.
func (r *Report) readTAP(data []byte) {
	var path []string
	var last Status
	endOfDetails, isGroup := "", false
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		text := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(text)]
		depth := min(len(indent)/4, len(path))
		switch name, announced := strings.CutPrefix(text, "# Subtest: "); {
		case endOfDetails != "" && line == endOfDetails:
			if last != 0 && (!isGroup || last == Failed) {
				r.note(last, path...)
			}
			endOfDetails, isGroup, last = "", false, 0
		case endOfDetails != "":
			if isGroup = isGroup || text == "type: 'suite'"; isGroup && text == "failureType: 'subtestsFailed'" {
				last = 0
			}
		case text == "---":
			endOfDetails = indent + "..."
		case announced:
			path = append(path[:depth], tapEscapes.Replace(name))
		default:
			if match := tapResult().FindStringSubmatch(text); match != nil {
				path, last = append(path[:depth], tapEscapes.Replace(match[2])), statusOf(cmp.Or(match[3], match[1]))
			}
		}
	}
}

var (
	tapResult  = lazyregexp.New(`^(ok|not ok) \d+ (?:- )?(.*?)(?: # (SKIP|TODO).*)?$`)
	tapEscapes = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

// readLibtest reads cargo test, whose only report on stable Rust is its text.
// Cargo names each test program before it runs.
func (r *Report) readLibtest(data []byte) {
	program := ""
	for line := range strings.Lines(uncoloured(string(data))) {
		if match := cargoProgram().FindStringSubmatch(line); match != nil {
			program = match[1] + match[2]
		} else if match := libtestResult().FindStringSubmatch(line); match != nil {
			r.note(statusOf(match[2]), program, match[1])
		}
	}
}

var (
	cargoProgram  = lazyregexp.New(`^\s+(?:Running .*/([\w-]+)-[[:xdigit:]]+\)?|Doc-tests (\S+))\s*$`)
	libtestResult = lazyregexp.New(`^test (.+?)(?: \(line \d+\).*?| - should panic)? \.\.\. (ok|FAILED|ignored)`)
)
