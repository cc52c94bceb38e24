// Package checks is the file that says what a patch must achieve. It does no
// I/O. docs/formats/checks.md specifies the format.
//
// A [Case] has two halves. Its [Command] goes into a sandbox; its [Expected]
// never does, and is compared outside with what came out.
package checks

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

// Version is the newest format that this release reads, and the one it writes.
const Version = 1

// What a case does on a tree.
const (
	Pass = "pass"
	Fail = "fail"
)

// Checks is a parsed and valid checks file.
type Checks struct {
	Version int `toml:"version"`
	// Editable lists the only paths that a patch may touch.
	Editable Globs `toml:"editable"`
	// Tests lists the project's test files. Nil means the usual names.
	Tests *Globs `toml:"tests,omitempty"`
	// Prepare installs dependencies. Nil means the usual commands.
	Prepare *[][]string `toml:"prepare,omitempty"`
	// Build runs offline on each side, before its cases and its suite.
	Build [][]string `toml:"build,omitempty"`
	// MustPass lists test files that are evidence: some of their tests fail
	// before the patch, and all pass after it.
	MustPass Globs `toml:"must_pass,omitempty"`
	// MayChange names old tests, or files of them, that a patch may edit and break.
	MayChange []string          `toml:"may_change,omitempty"`
	Env       map[string]string `toml:"env,omitempty"`
	Cases     []Case            `toml:"case"`
	Suite     *Suite            `toml:"suite,omitempty"`
}

// A Case is one command, and what it must do once the patch is applied.
type Case struct {
	Name string `toml:"name" json:"name"`
	Command
	Expected
	// Before is what the case does on the unpatched tree: [Fail] or [Pass].
	Before string `toml:"before" json:"before"`
}

// A Command is all that a sandbox learns of a case.
type Command struct {
	Run   []string `toml:"run" json:"run"`
	Stdin string   `toml:"stdin,omitempty" json:"stdin"`
	// Files are written first, at paths relative to the tree.
	Files map[string]string `toml:"files,omitempty" json:"files"`
}

// A Suite is the project's own tests.
type Suite struct {
	Run []string `toml:"run"`
	// Report is a file of JUnit XML that Run writes, relative to the tree.
	Report string `toml:"report,omitempty"`
	// Reruns bounds the further runs on each side that tell flaky tests apart.
	Reruns *int `toml:"reruns,omitempty"`
}

// RerunLimit returns Reruns, or its default.
func (s *Suite) RerunLimit() int {
	if s.Reruns == nil {
		return defaultReruns
	}
	return *s.Reruns
}

// Parse reads a checks file, however an editor saved it. Errors start with name.
func Parse(name string, data []byte) (*Checks, error) { return parse(name, data, false) }

// ParseBesideTests reads checks whose evidence is a patch's tests. They need no key at all.
func ParseBesideTests(name string, data []byte) (*Checks, error) { return parse(name, data, true) }

func parse(name string, data []byte, tests bool) (*Checks, error) {
	if len(data) > MaxSize {
		return nil, hint.Wrap(fmt.Errorf("%s is larger than the limit of %d MiB", name, MaxSize>>20),
			"let a case print a digest of long output")
	}
	// A newer format's keys would else be called misspelt.
	var head struct{ Version int }
	if textfile.UnmarshalTOML(textfile.Clean(data), &head) == nil && head.Version > Version {
		return nil, hint.Wrap(fmt.Errorf("%s has format %d, and this Airlock reads up to %d", name, head.Version,
			Version),
			"upgrade Airlock")
	}
	c := &Checks{Version: Version}
	if err := textfile.DecodeTOML(name, data, c); err != nil {
		return nil, err
	}
	for i := range c.Cases {
		if c.Cases[i].Before == "" {
			c.Cases[i].Before = Fail
		}
	}
	if tests && c.Editable == nil {
		c.Editable = Globs{"**"}
	}
	if err := c.validate(tests || len(c.MustPass) > 0); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

// Marshal returns a file that [Parse] turns back into c.
func (c *Checks) Marshal() ([]byte, error) { return toml.Marshal(c) }
