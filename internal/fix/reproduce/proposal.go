package reproduce

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/fix/checks"
)

// The kinds of case.
const (
	reported   = "reported"
	variant    = "variant"
	regression = "regression"
)

const schema = `{"type":"object","properties":{
"cannot":{"type":"string","description":"only if the bug cannot be reproduced: why"},
"editable":{"type":"array","items":{"type":"string"},"description":"patterns for the source files that a fix may touch, such as src/**"},
"suite":{"type":"array","items":{"type":"string"},"description":"the command that runs the project's own tests, as program and arguments, if it has any"},
"build":{"type":"array","items":{"type":"array","items":{"type":"string"}},"description":"only if the cases run build output: the commands that make it from the source, each as program and arguments"},
"outdated_tests":{"type":"array","description":"the project's tests that expect the bug, and so must fail once it is fixed","items":{"type":"object","required":["name","why"],"properties":{
 "name":{"type":"string","description":"the test function's name, or its title"},"why":{"type":"string"}}}},
"cases":{"type":"array","items":{"type":"object","required":["name","kind","run","stdout"],"properties":{
 "name":{"type":"string"},
 "kind":{"type":"string","enum":["reported","variant","regression"]},
 "run":{"type":"array","items":{"type":"string"},"description":"program and arguments, run at the project's root without a shell"},
 "stdin":{"type":"string"},
 "files":{"type":"array","description":"new files to write first","items":{"type":"object","required":["path","content"],"properties":{"path":{"type":"string"},"content":{"type":"string"}}}},
 "stdout":{"type":"string","description":"the exact output once the bug is fixed, with its final newline"},
 "exit":{"type":"integer","description":"the exit status once the bug is fixed; 0 by default"},
 "symptom":{"type":"string","description":"for reported and variant cases: text that it prints now, on either stream, because of the bug; for a hang, time limit"}
}}}}}`

// A proposal is a model's answer, as the schema has it.
type proposal struct {
	Cannot   string
	Editable checks.Globs
	Suite    []string
	Build    [][]string
	Outdated []Outdated `json:"outdated_tests"`
	Cases    []proposedCase
}

// Outdated is an old test that contradicts the report.
type Outdated struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

type proposedCase struct {
	Name, Kind string
	Run        []string
	Stdin      string
	Files      []struct{ Path, Content string }
	Stdout     string
	Exit       int
	Symptom    string
}

func parseProposal(answer []byte) (p proposal, err error) {
	if len(answer) == 0 {
		return p, errors.New("no answer was handed in")
	}
	decoder := json.NewDecoder(bytes.NewReader(answer))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		return p, fmt.Errorf("the answer does not fit the schema: %w", err)
	}
	if p.Cannot != "" {
		return p, nil
	}
	return p, p.check()
}

// check refuses cases that a patch could meet without fixing anything.
func (p proposal) check() error {
	if len(p.Cases) > maxCases {
		return fmt.Errorf("there are more than %d cases", maxCases)
	}
	if len(p.Outdated) > maxOutdated {
		return fmt.Errorf("there are more than %d outdated tests", maxOutdated)
	}
	for i, c := range p.Cases {
		sameInput := func(other proposedCase) bool { return reflect.DeepEqual(other.command(), c.command()) }
		switch {
		case !slices.Contains([]string{reported, variant, regression}, c.Kind):
			return fmt.Errorf("case %q: its kind must be reported, variant or regression", c.Name)
		case slices.ContainsFunc(p.Cases[:i], sameInput):
			return fmt.Errorf("case %q has the same input as an earlier one", c.Name)
		case c.Kind == regression:
		case strings.TrimSpace(c.Stdout) == "":
			return fmt.Errorf("case %q expects no output, so code that exits early would pass it; print the result, "+
				"quoted if it may be empty", c.Name)
		case strings.TrimSpace(c.Symptom) == "":
			return fmt.Errorf("case %q names no symptom", c.Name)
		}
	}
	for _, kind := range []string{reported, variant, regression} {
		if !slices.ContainsFunc(p.Cases, func(c proposedCase) bool { return c.Kind == kind }) {
			return fmt.Errorf("there is no %s case", kind)
		}
	}
	if !slices.ContainsFunc(p.Cases, func(c proposedCase) bool { return c.Stdout != p.Cases[0].Stdout }) {
		return errors.New("all cases expect the same output, so code that prints it would pass them; print results, " +
			"and do not assert them")
	}
	return nil
}

func (c proposedCase) command() checks.Command {
	command := checks.Command{Run: c.Run, Stdin: c.Stdin, Files: map[string]string{}}
	for _, file := range c.Files {
		command.Files[file.Path] = file.Content
	}
	return command
}

func (c proposedCase) asCase() checks.Case {
	before := checks.Fail
	if c.Kind == regression {
		before = checks.Pass
	}
	return checks.Case{
		Name: c.Name, Command: c.command(), Expected: checks.Expected{Stdout: &c.Stdout, Exit: c.Exit}, Before: before,
	}
}
