package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

// manifests are the names, or the extensions, of files that say where a project's parts lie.
var manifests = []string{
	"go.mod", "go.work", "Cargo.toml", "package.json", "pnpm-workspace.yaml", "tsconfig.json", "pyproject.toml",
	"requirements.txt", "requirements-dev.txt", ".pth", ".egg-link", "pom.xml", ".gradle", ".kts", "Gemfile",
	"composer.json", "mix.exs", ".csproj", "Makefile", ".mk", "CMakeLists.txt", "meson.build",
}

// References collects the paths outside a project that it, or a command in it, names.
type References struct {
	// Root is the real project, and Home the user's home folder.
	Root, Home string

	paths []string
	seen  map[string]bool
}

// Paths returns the references that exist on the host, in the order of their finding.
func (r *References) Paths() []string { return r.paths }

// AddProject adds where the project's links lead, and what its manifests name.
func (r *References) AddProject() {
	left := maxWalked
	_ = filepath.WalkDir(r.Root, func(path string, entry fs.DirEntry, err error) error {
		switch left--; {
		case left < 0:
			return filepath.SkipAll
		case err != nil || entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			if target, err := os.Readlink(path); err == nil {
				r.add(filepath.Dir(path), target)
			}
		case !entry.IsDir() && isManifest(entry.Name()) && !strings.Contains(path[len(r.Root):], "/node_modules/"):
			r.addText(filepath.Dir(path), string(readRegular(path, maxScript)))
		}
		return nil
	})
}

func isManifest(name string) bool {
	return slices.Contains(manifests, name) || slices.Contains(manifests, filepath.Ext(name)) ||
		strings.HasPrefix(name, "__editable__")
}

// AddCommand adds what a command that ran in dir names, also in a script of the project.
func (r *References) AddCommand(dir string, argv []string) {
	for i, arg := range argv {
		r.addText(dir, arg)
		if script := filepath.Join(dir, arg); i < 2 && fspath.Within(script, r.Root) && r.first("\x00"+script) {
			r.addText(dir, string(readRegular(script, maxScript)))
		}
	}
}

// addText adds each string in quotes, and each word, that is a path.
func (r *References) addText(dir, text string) {
	const space = "\x00" // stands for an escaped one, which parts no words
	text = strings.ReplaceAll(text, `\ `, space)
	for _, separators := range []string{"\"'\r\n", "\"'\r\n \t=:,;<>(){}[]|&"} {
		for word := range strings.FieldsFuncSeq(text, func(c rune) bool {
			return strings.ContainsRune(separators,
				c)
		}) {
			word = strings.TrimPrefix(strings.TrimPrefix(word, "-I"), "-L")
			word = strings.ReplaceAll(word, space, " ")
			if rest, ok := strings.CutPrefix(word, "~/"); ok {
				r.add(r.Home, rest)
			} else if strings.HasPrefix(word, "/") || strings.HasPrefix(word, "../") {
				r.add(dir, word)
			}
		}
	}
}

func (r *References) add(dir, path string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path = filepath.Clean(path)
	if !fspath.Within(path, r.Root) && !withinAny(path, systemFolders) && r.first(path) && exists(path) {
		r.paths = append(r.paths, path)
	}
}

// first reports whether key is new. After maxWalked keys, none is.
func (r *References) first(key string) bool {
	if r.seen == nil {
		r.seen = make(map[string]bool)
	}
	if r.seen[key] || len(r.seen) >= maxWalked {
		return false
	}
	r.seen[key] = true
	return true
}
