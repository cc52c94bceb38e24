package suite

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
)

// A canary is a test that must fail.
type canary struct{ name, body string }

// Canaries are the tests that are slipped into one test file: one that simply
// fails, and one for each assertion that the file uses. They share the file's
// imports, so whatever silences its tests silences them.
type Canaries struct {
	File  string
	tests []canary
}

// NewCanaries makes them for a file's text, under names that nobody can know
// beforehand. It returns nil for a file that cannot hold any.
func NewCanaries(file, text string) *Canaries {
	l := languageOf(file)
	if l == nil || len(Outline(file, text).Tests) == 0 && (l != &javascript || !testCall().MatchString(text)) {
		return nil
	}
	c := &Canaries{File: file}
	for _, assertion := range l.assertions {
		use := regexp.MustCompile(assertion[0])
		for _, match := range use.FindAllStringSubmatchIndex(text, -1) {
			body := string(use.ExpandString(nil, assertion[1], text, match))
			if len(c.tests) < maxCanaries && !slices.ContainsFunc(c.tests,
				func(t canary) bool { return t.body == body }) {
				c.tests = append(c.tests, canary{strings.ToLower(rand.Text()[:12]), body})
			}
		}
	}
	if c.Plant(text) == "" {
		return nil
	}
	return c
}

// Plant returns the file's text with the canaries in it.
func (c *Canaries) Plant(text string) string {
	return languageOf(c.File).plant(c.File, text+"\n", c.tests)
}

// A Sighting says what a report had of one file's canaries.
type Sighting struct {
	// Named counts those that it named at all.
	Named int
	// Passed and Missing list the bodies of those that passed, and that were skipped or not named.
	Passed, Missing []string
}

// Take removes the canaries from a report.
func (c *Canaries) Take(r *Report) (s Sighting) {
	best := make([]Status, len(c.tests))
	for name, status := range r.Tests {
		if i := slices.IndexFunc(c.tests, func(t canary) bool { return strings.Contains(name, t.name) }); i >= 0 {
			// One that is inherited has several names, and a class that is skipped says nothing of it.
			if delete(r.Tests, name); best[i] == 0 || best[i] == Skipped || status == Passed {
				best[i] = status
			}
		}
	}
	for i, status := range best {
		if status != 0 {
			s.Named++
		}
		switch status {
		case Failed:
			r.OK = true // its exit status is theirs
		case Passed:
			s.Passed = append(s.Passed, c.tests[i].body)
		default:
			s.Missing = append(s.Missing, c.tests[i].body)
		}
	}
	return s
}
