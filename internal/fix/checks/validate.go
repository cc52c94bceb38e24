package checks

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

func (c *Checks) validate(tests bool) error {
	switch {
	case c.Version < 1:
		return hint.Wrap(fmt.Errorf("there is no format %d", c.Version),
			"write version = %d, or leave it out", Version)
	case len(c.Editable) == 0:
		return hint.New("editable is missing, so no patch could pass",
			`put editable = ["src/**"] above the first [[case]]; "**" allows every file`)
	case len(c.Cases) == 0 && !tests:
		return hint.New("there is no [[case]], and a suite alone cannot grant a pass",
			"add a case with name, run and stdout, name failing tests in must_pass, or give --test-patch")
	case len(c.Cases) > maxCases:
		return hint.Wrap(fmt.Errorf("there are %d cases, and the limit is %d", len(c.Cases), maxCases),
			"let one case print many results")
	}
	if err := c.Editable.Check(); err != nil {
		return fmt.Errorf("editable: %w", err)
	}
	if c.Tests != nil {
		if err := c.Tests.Check(); err != nil {
			return fmt.Errorf("tests: %w", err)
		}
	}
	if c.Prepare != nil {
		for _, argv := range *c.Prepare {
			if err := checkArgv(argv); err != nil {
				return fmt.Errorf("prepare: %w", err)
			}
		}
	}
	for _, argv := range c.Build {
		if err := checkArgv(argv); err != nil {
			return fmt.Errorf("build: %w", err)
		}
	}
	if err := c.MustPass.Check(); err != nil {
		return fmt.Errorf("must_pass: %w", err)
	}
	if len(c.MayChange) > maxCases || slices.Contains(c.MayChange, "") {
		return hint.Wrap(fmt.Errorf("may_change takes up to %d names, and no empty one", maxCases),
			`write it like may_change = ["test_half", "tests/test_old.py"]`)
	}
	for name, value := range c.Env {
		if name == "" || strings.ContainsAny(name, "= \t\n\x00") || strings.Contains(value, "\x00") {
			return hint.Wrap(fmt.Errorf("env: %q cannot be a variable", name), `write NAME = "value" under [env]`)
		}
	}
	for i, each := range c.Cases {
		if slices.ContainsFunc(c.Cases[:i], func(earlier Case) bool { return earlier.Name == each.Name }) {
			return hint.Wrap(fmt.Errorf("two cases are named %q", each.Name), "give each its own name")
		}
		if err := each.validate(); err != nil {
			return fmt.Errorf("case %d (%.40q): %w", i+1, each.Name, err)
		}
	}
	if c.Suite != nil {
		if err := c.Suite.validate(); err != nil {
			return fmt.Errorf("suite: %w", err)
		}
	}
	return nil
}

func (c Case) validate() error {
	switch {
	case strings.TrimSpace(c.Name) == "" || len(c.Name) > maxName:
		return hint.Wrap(fmt.Errorf("it needs a name of 1 to %d bytes", maxName), `write name = "empty table"`)
	case c.Before != Fail && c.Before != Pass:
		return hint.Wrap(fmt.Errorf("before cannot be %q", c.Before),
			`write "fail" for a case that shows the bug, "pass" for one that must keep working`)
	case c.Exit < 0 || c.Exit > 255:
		return hint.Wrap(fmt.Errorf("no program can exit with %d", c.Exit), "use 0 to 255")
	}
	for _, stream := range []*string{c.Stdout, c.Stderr} {
		if stream != nil && len(*stream) > MaxOutput {
			return hint.Wrap(fmt.Errorf("it expects more than %d MiB of output", MaxOutput>>20),
				"let it print a digest")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		if err := checkPath(name); err != nil {
			return fmt.Errorf("files: %w", err)
		}
	}
	return checkArgv(c.Run)
}

func (s *Suite) validate() error {
	if reruns := s.RerunLimit(); reruns < 0 || reruns > maxReruns {
		return hint.Wrap(fmt.Errorf("reruns cannot be %d", reruns), "use 0 to %d", maxReruns)
	}
	return cmp.Or(checkArgv(s.Run), checkPath(cmp.Or(s.Report, "none")))
}

func checkArgv(argv []string) error {
	if len(argv) == 0 || argv[0] == "" {
		return hint.New("there is no command", `write it as a list, such as ["python3", "-c", "print(1)"]`)
	}
	for _, arg := range argv {
		if len(arg) > maxArgument || strings.Contains(arg, "\x00") {
			return hint.New("an argument holds a NUL or is longer than 128 KiB", "pass it by stdin or in files")
		}
	}
	return nil
}

func checkPath(name string) error {
	if !filepath.IsLocal(name) || path.Clean(name) != name || name == "." || strings.Contains(name, "\x00") {
		return hint.Wrap(fmt.Errorf("%q is not a plain path inside the tree", name),
			"write it like check/main.go")
	}
	return nil
}
