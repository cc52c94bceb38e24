package frozen

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// poetry is the table in which Poetry keeps dependencies in a form of its own.
type poetry struct {
	PackageMode  *bool `toml:"package-mode"`
	Dependencies map[string]any
	Dev          map[string]any `toml:"dev-dependencies"`
	Group        map[string]struct{ Dependencies map[string]any }
}

// hasBackend reports whether a build backend can say what the main dependencies are.
func (p poetry) hasBackend() bool {
	return len(p.Dependencies) > 0 && (p.PackageMode == nil || *p.PackageMode)
}

func (p poetry) testTables() []map[string]any {
	tables := []map[string]any{p.Dev}
	for _, name := range testGroups {
		tables = append(tables, p.Group[name].Dependencies)
	}
	return tables
}

// requirements returns what tests need, and the main dependencies if asked.
// They name no version: the lock file does.
func (p poetry) requirements(main bool) (wanted []string) {
	tables := p.testTables()
	if main {
		tables = append(tables, p.Dependencies)
	}
	for _, table := range tables {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			details, _ := table[name].(map[string]any)
			// What comes from elsewhere must not be taken from the registry under the same name.
			elsewhere := details["path"] != nil || details["git"] != nil || details["url"] != nil ||
				details["source"] != nil
			if name != "python" && !elsewhere && details["optional"] != true {
				wanted = append(wanted, name+poetryExtras(details)+poetryMarkers(details))
			}
		}
	}
	return wanted
}

func poetryExtras(details map[string]any) string {
	extras, _ := details["extras"].([]any)
	if len(extras) == 0 {
		return ""
	}
	return strings.ReplaceAll(fmt.Sprint(extras), " ", ",")
}

var pythonBound = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([<>]=?) *([0-9.]+)`) })

func poetryMarkers(details map[string]any) string {
	var markers []string
	if given, ok := details["markers"].(string); ok {
		markers = append(markers, "("+given+")")
	}
	if platform, ok := details["platform"].(string); ok {
		markers = append(markers, fmt.Sprintf("sys_platform == %q", platform))
	}
	if python, ok := details["python"].(string); ok && !strings.Contains(python, "|") {
		for _, bound := range pythonBound().FindAllStringSubmatch(python, -1) {
			markers = append(markers, fmt.Sprintf("python_full_version %s %q", bound[1], bound[2]))
		}
	}
	if len(markers) == 0 {
		return ""
	}
	return "; " + strings.Join(markers, " and ")
}
