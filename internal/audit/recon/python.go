package recon

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// readProject reads a pyproject.toml.
func (s *survey) readProject(file *File, tree *node) {
	project := tree.get("project")
	for _, needed := range project.get("dependencies").children() {
		s.addRequirement(file, needed.value, needed.line)
	}
	if s.needsMCP(file) || s.Launch != nil {
		s.addPrograms(file, project.text("name"), true, consoleScripts(project.get("scripts").children()))
	}
}

// readWheel reads the METADATA of a wheel, and the entry_points.txt beside it.
func (s *survey) readWheel(file *File) {
	file.about = new(node)
	header, _, _ := strings.Cut(file.Text, "\n\n")
	for i, line := range strings.Split(header, "\n") {
		switch key, value, _ := strings.Cut(line, ": "); strings.ToLower(key) {
		case "name":
			file.about.kids = append(file.about.kids, &node{key: "name", value: value})
		case "summary":
			file.about.kids = append(file.about.kids, &node{key: "description", value: value})
		case "requires-dist":
			s.addRequirement(file, value, i+1)
		}
	}
	listed := s.File(path.Join(path.Dir(file.Path), "entry_points.txt"))
	if listed == nil {
		return
	}
	var scripts []*node
	section := ""
	for i, line := range strings.Split(listed.Text, "\n") {
		if name, value, ok := strings.Cut(line, "="); !ok {
			section = cmp.Or(strings.TrimSpace(line), section)
		} else if section == "[console_scripts]" {
			scripts = append(scripts, &node{key: strings.TrimSpace(name), value: value, line: i + 1})
		}
	}
	s.addPrograms(listed, file.about.text("name"), s.needsMCP(file), consoleScripts(scripts))
}

func (s *survey) needsMCP(manifest *File) bool {
	return slices.ContainsFunc(s.Dependencies, func(d Dependency) bool {
		return d.Path == manifest.Path && (d.Name == "mcp" || d.Name == "fastmcp")
	})
}

var objectReference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*([\w.]+)\s*:\s*(\w+)([\w.]*)`)
})

// consoleScripts does what the launchers do that an installer writes for module:function.
func consoleScripts(declared []*node) []program {
	var programs []program
	for _, script := range declared {
		if parts := objectReference().FindStringSubmatch(script.value); parts != nil {
			code := fmt.Sprintf("import sys; sys.argv[0] = %q; from %s import %s as main; sys.exit(main%s())",
				script.key, parts[1], parts[2], parts[3])
			env := map[string]string{"PYTHONPATH": "${PLUGIN_ROOT}:${PLUGIN_ROOT}/src"}
			programs = append(programs, program{script.key, script.line, []string{"python3", "-c", code}, env})
		}
	}
	return programs
}
