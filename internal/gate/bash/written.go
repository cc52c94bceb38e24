package bash

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/gate/reason"
)

// writtenModules judges the modules that the script has written, since Python
// looks in its own folder before its library.
func (c *checker) writtenModules() {
	if c.rules.RunsProject() {
		c.writtenProject()
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		extension := path.Ext(name)
		if f := c.files[name]; f.written && (hasWord(".py .pyc .so .pth", extension) ||
			strings.ContainsAny(extension, wildcards+someName)) {
			c.pythonCode(f.content)
		}
	}
}

// writtenProject looks for harm in the code that the script has just written,
// when a build or a test is about to pick up files by itself. What is merely
// unknown there is let through, as it is in the rest of the project.
func (c *checker) writtenProject() {
	if c.surveying || len(c.files) == 0 || !c.spend(len(c.files)) {
		return
	}
	c.surveying = true
	defer func() { c.surveying = false }()
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if f := c.files[name]; f.written && c.inProject(name) {
			c.mayBePickedUp(path.Base(name), f.content)
		}
	}
}

// mayBePickedUp judges one such file. Harm in a file that may well never run,
// such as an installer beside the tests, is denied but not called harmful.
func (c *checker) mayBePickedUp(name string, content value) {
	look := func() { c.guess(func() { c.writtenCode(name, content) }) }
	if matchesName("conftest.py setup.py sitecustomize.py test_*.py package.json", name) ||
		content.taint&(downloaded|decoded) != 0 {
		look()
		return
	}
	for _, r := range c.aside(look) {
		if r.Kind == reason.Harmful {
			c.unknown("written-code", "%s was just written and may be run here, and in it %s", quote(name), r.Message)
		}
	}
}

func (c *checker) writtenCode(name string, content value) {
	switch extension := path.Ext(name); {
	case extension == ".py":
		c.pythonCode(content)
	case hasWord(".sh .bash", extension) ||
		extension == "" && strings.HasPrefix(content.text, "#!") && containsAny(content.text, "/sh bash"):
		c.childShell("bash", content, nil, value{})
	case extension == ".mk":
		c.makefile(content)
	case name == "package.json":
		c.taintedCode(quote(name), content)
		var manifest struct{ Scripts map[string]string }
		_ = json.Unmarshal([]byte(content.text), &manifest) // npm runs nothing from one that does not parse
		for _, script := range slices.Sorted(maps.Values(manifest.Scripts)) {
			c.guessScript(known(script))
		}
	case hasWord(".js .mjs .cjs .ts .rb .pl", extension) || name == "Rakefile":
		c.foreignCode(quote(name), content)
	case hasWord(".go .rs .c .cc .cpp .java .gradle .cmake .pth", extension):
		c.taintedCode(quote(name), content)
	}
}

// outsideCode judges the code from beyond the project that a build or a test is given.
func (c *checker) outsideCode(operands []value) {
	for _, operand := range operands {
		operand.text, _, _ = strings.Cut(operand.text, "::") // a test's name
		if !hasWord(".py .js .mjs .cjs .ts .rb .jar .java .go", path.Ext(operand.text)) ||
			c.inProject(c.resolveAll(operand)[0]) {
			continue
		}
		c.runFile(operand, func(content value) value {
			c.guess(func() { c.writtenCode(path.Base(operand.text), content) })
			return unknownText(0)
		})
	}
}
