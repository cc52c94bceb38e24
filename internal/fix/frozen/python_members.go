package frozen

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/textfile"
)

// A pyproject is one Python package of the tree.
type pyproject struct {
	dir     string
	Project struct {
		Name         string
		Dependencies []any
		Extras       map[string][]any `toml:"optional-dependencies"`
		Dynamic      []string
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry poetry
		UV     struct {
			Workspace struct{ Members []string }
			Sources   map[string]any
		}
	}
}

// members are the root's package, and then those that it takes from folders of the tree.
type members []pyproject

func pythonMembers(project fs.FS) members {
	all := members{{dir: "."}}
	for i := 0; i < len(all); i++ {
		_ = textfile.UnmarshalTOML(readManifest(project, path.Join(all[i].dir, "pyproject.toml")), &all[i])
		for _, pattern := range all[i].folders() {
			dirs, _ := fs.Glob(project, path.Join(all[i].dir, pattern)) // nothing outside the tree matches
			for _, dir := range dirs {
				info, err := fs.Stat(project, dir)
				known := slices.ContainsFunc(all, func(p pyproject) bool { return p.dir == dir })
				if err == nil && info.IsDir() && !known && !strings.Contains(dir, ":") && len(all) < maxMembers {
					all = append(all, pyproject{dir: dir})
				}
			}
		}
	}
	return all
}

// folders returns patterns for the packages that p takes from folders.
func (p pyproject) folders() []string {
	patterns := slices.Clone(p.Tool.UV.Workspace.Members)
	for _, table := range append(p.Tool.Poetry.testTables(), p.Tool.Poetry.Dependencies, p.Tool.UV.Sources) {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			details, _ := table[name].(map[string]any)
			if dir, ok := details["path"].(string); ok {
				patterns = append(patterns, dir)
			}
		}
	}
	return patterns
}

// named returns the member that a requirement asks for, if any.
func (m members) named(requirement string) *pyproject {
	name := requirement
	if end := strings.IndexAny(name, "[<>=!~;@("); end >= 0 {
		name = name[:end]
	}
	for i, p := range m {
		if normalName(name) == normalName(p.Project.Name) {
			return &m[i]
		}
	}
	return nil
}

// requirements returns what all the members need from a registry. It follows
// groups that include groups, and requirements that name a member's extras.
func (m members) requirements() (wanted []string) {
	seen := map[[3]string]bool{}
	var add func(p *pyproject, entry any)
	include := func(p *pyproject, kind, name string, entries map[string][]any) {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if id := [...]string{p.dir, kind, key}; normalName(key) == normalName(name) && !seen[id] {
				seen[id] = true
				for _, entry := range entries[key] {
					add(p, entry)
				}
			}
		}
	}
	add = func(p *pyproject, entry any) {
		switch entry := entry.(type) {
		case map[string]any:
			name, _ := entry["include-group"].(string)
			include(p, "group", name, p.Groups)
		case string:
			member := m.named(entry)
			if member == nil {
				wanted = append(wanted, entry)
				return
			}
			_, extras, _ := strings.Cut(entry, "[")
			extras, _, _ = strings.Cut(extras, "]")
			for extra := range strings.SplitSeq(extras, ",") {
				include(member, "extra", extra, member.Project.Extras)
			}
		}
	}
	for i := range m {
		p := &m[i]
		for _, entry := range p.Project.Dependencies {
			add(p, entry)
		}
		for _, name := range testGroups {
			include(p, "extra", name, p.Project.Extras)
			include(p, "group", name, p.Groups)
		}
		// Only the root's backend is asked.
		wanted = append(wanted, p.Tool.Poetry.requirements(i > 0 || !p.Tool.Poetry.hasBackend())...)
	}
	return wanted
}

func normalName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool {
		return strings.ContainsRune("-_. ", c)
	}), "-")
}
