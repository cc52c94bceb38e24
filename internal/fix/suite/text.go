package suite

import (
	"regexp"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/lazyregexp"
)

var colourCode = lazyregexp.New(`\x1b\[[0-9;]*m`)

func uncoloured(text string) string { return colourCode().ReplaceAllString(text, "") }

// A dialect is a line in which some runner names a test and its status.
type dialect struct {
	line *regexp.Regexp
	// pending marks Go's lines, whose package is named only afterwards.
	pending bool
}

var dialects = sync.OnceValue(func() []dialect {
	line := regexp.MustCompile
	return []dialect{
		// go test -v, and its packages
		{line(`^\s*--- (?P<status>PASS|FAIL|SKIP): (?P<name>\S+) \(`), true},
		{line: line(`^(?P<status>ok|FAIL) *\t(?P<name>\S+)`)},
		// pytest -rA
		{line: line(`^(?P<status>PASSED|FAILED|ERROR) (?P<name>[^\s(]\S*?(?:\[.*?\])?)(?: - .*)?$`)},
		// cargo test
		{line: line(`^test (?P<name>.+?)(?: \(line \d+\))? \.\.\. (?P<status>ok|FAILED|ignored)`)},
		// unittest -v, and its summary
		{line: line(`^(?P<name>\S.*?) \.\.\. (?P<status>ok|FAIL|ERROR|skipped)\b`)},
		{line: line(`^(?P<status>FAIL|ERROR): (?P<name>\w+ \([\w.]+\))`)},
		// TAP
		{line: line(`(?i)^\s*ok \d+ (?:- )?(?P<name>.*?) # (?P<status>skip|todo)`)},
		{line: line(`^\s*(?P<status>ok|not ok) \d+ (?:- )?(?P<name>.*?)(?: # .*)?$`)},
		// Node, Jest, Mocha, Vitest
		{line: line(`^\s*(?P<status>[✓✔✕✖×]) (?P<name>.*?)(?: \(\d+ tests?\))?(?: \(?[\d.]+ ?m?s\)?)?\s*$`)},
	}
})

// readText reads the output of a command whose runner is not known, such as make test.
func (r *Report) readText(output string) {
	r.readGoEvents([]byte(output))
	var pending Report
	for line := range strings.Lines(uncoloured(output)) {
		line = strings.TrimRight(line, "\r\n")
		for _, d := range dialects() {
			match := d.line.FindStringSubmatch(line)
			if match == nil {
				continue
			}
			name, status := match[d.line.SubexpIndex("name")], statusOf(match[d.line.SubexpIndex("status")])
			if d.pending {
				pending.note(status, name)
			} else {
				r.note(status, name)
				r.take(name, &pending)
			}
			break
		}
	}
	r.take("", &pending)
}

func (r *Report) take(prefix string, pending *Report) {
	for name, status := range pending.Tests {
		r.note(status, prefix, name)
	}
	pending.Tests = nil
}
