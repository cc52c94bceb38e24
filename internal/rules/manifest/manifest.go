// Package manifest reads which packages a project asks for by name.
package manifest

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/airlock/airlock/internal/base/textfile"
)

// readers has a row for each kind of manifest. Lock files are left out: they follow from these.
var readers = []struct {
	patterns string // of the last one or two parts of the path
	read     func(text []byte) ([]string, error)
}{
	{"package.json", tables(json.Unmarshal,
		"dependencies", "devDependencies", "optionalDependencies", "peerDependencies")},
	{"composer.json", tables(json.Unmarshal, "require", "require-dev")},
	{"Cargo.toml", tables(textfile.UnmarshalTOML, "dependencies", "dev-dependencies", "build-dependencies")},
	{"Pipfile", tables(textfile.UnmarshalTOML, "packages", "dev-packages")},
	{"pyproject.toml", tables(textfile.UnmarshalTOML,
		"dependencies", "dev-dependencies", "optional-dependencies", "dependency-groups", "requires")},
	{"*requirements*.txt *requirements*.in requirements/*.txt requirements/*.in", requirements},
	{"go.mod", modules},
	{"Gemfile *.gemspec", matches(`(?m)^\s*(?:gem|\w+\.add_\w*dependency)[ (]+['"]([^'"]+)`)},
	{"pom.xml", matches(`(?s)<(?:dependency|plugin)>.*?<artifactId>([^<]+)`)},
	{"build.gradle build.gradle.kts", matches(`['"]([\w.-]+:[\w.-]+):[^'"]+['"]`)},
	{"*.csproj", matches(`<PackageReference\s+Include="([^"]+)`)},
}

// Reader returns what lists the dependencies in the file at a path, or nil if it is no manifest.
func Reader(name string) func(text []byte) ([]string, error) {
	base := path.Base(name)
	for _, row := range readers {
		for pattern := range strings.FieldsSeq(row.patterns) {
			short, _ := path.Match(pattern, base) // the patterns are sound
			long, _ := path.Match(pattern, path.Base(path.Dir(name))+"/"+base)
			if short || long {
				return row.read
			}
		}
	}
	return nil
}

// IsList reports whether a manifest holds nothing but dependencies, and so no script or setting.
func IsList(name string) bool {
	return strings.HasSuffix(name, ".txt") || strings.HasSuffix(name, ".in")
}

// tables reads a format that keeps dependencies under some keys, at any depth.
func tables(decode func([]byte, any) error, keys ...string) func([]byte) ([]string, error) {
	var walk func(value any, wanted bool) []string
	walk = func(value any, wanted bool) (names []string) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				if line, ok := item.(string); ok && wanted {
					names = append(names, requirement(line))
				}
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if _, isGroup := value[key].([]any); wanted && !isGroup {
					names = append(names, key+source(value[key]))
				} else {
					names = append(names, walk(value[key], wanted || slices.Contains(keys, key))...)
				}
			}
		}
		return names
	}
	return func(text []byte) ([]string, error) {
		var document map[string]any
		err := decode(text, &document)
		return walk(document, false), err
	}
}

// source names where a dependency comes from, if not from the registry under its own name.
func source(value any) string {
	if table, ok := value.(map[string]any); ok {
		value = table["git"]
	}
	text, _ := value.(string)
	local := strings.HasPrefix(text, "workspace:") || strings.HasPrefix(text, "catalog:")
	if strings.ContainsAny(text, ":/") && !local {
		return " from " + text
	}
	return ""
}

func requirements(text []byte) (names []string, _ error) {
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(" "+line, " #")
		line = strings.TrimSpace(line)
		if strings.Contains(line, "://") || line != "" && line[0] != '-' && line[0] != '.' {
			names = append(names, requirement(line))
		}
	}
	return names, nil
}

// requirement returns the name in a line of PEP 508, as PEP 503 compares it. One with a URL stays whole.
func requirement(line string) string {
	if strings.Contains(line, "://") {
		return line
	}
	if end := strings.IndexAny(line, " \t<>=!~;[(@"); end > 0 {
		line = line[:end]
	}
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(line))
}

func modules(text []byte) (names []string, _ error) {
	file, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return nil, err
	}
	for _, required := range file.Require { // the indirect ones too, as go get marks a new one so
		names = append(names, required.Mod.Path)
	}
	for _, replaced := range file.Replace {
		names = append(names, replaced.Old.Path+" from "+replaced.New.Path)
	}
	return names, nil
}

func matches(pattern string) func([]byte) ([]string, error) {
	return func(text []byte) (names []string, _ error) {
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
		return names, nil
	}
}
