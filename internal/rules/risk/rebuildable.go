package risk

import (
	"path"
	"slices"
)

// rebuildable lists the folders that a tool makes again from the project's own
// files. Where other things go by the same name, a file beside the folder or in
// it must show whose it is.
var rebuildable = []struct {
	tool    string
	folders []string
	proofs  []string // relative to the folder; any one will do
}{
	{"npm and its kin", []string{"node_modules", "bower_components", ".pnpm-store"}, nil},
	{"JavaScript bundlers", []string{
		".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".angular",
	}, nil},
	{"Python", []string{
		"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", "*.egg-info",
	}, nil},
	{"venv", []string{"*"}, []string{"pyvenv.cfg"}},
	{"Cargo and Maven", []string{"target"}, []string{"../Cargo.toml", "../pom.xml"}},
	{"Gradle", []string{".gradle"}, nil},
	{"Gradle", []string{"build"}, []string{"../build.gradle", "../build.gradle.kts"}},
	{"CMake", []string{"CMakeFiles"}, nil},
	{"Composer", []string{"vendor"}, []string{"../composer.lock"}},
	{"Mix", []string{"_build", "deps"}, []string{"../mix.exs"}},
	{"CocoaPods", []string{"Pods"}, []string{"../Podfile.lock"}},
	{"Swift", []string{".build"}, []string{"../Package.swift"}},
	{"Zig and Dart", []string{".zig-cache", ".dart_tool"}, nil},
	{"any tool that tags its caches", []string{"*"}, []string{"CACHEDIR.TAG"}},
}

// RebuildableFolder reports whether a folder is known to hold only what a tool
// can make again. exists says whether there is a file at a path like dir.
func RebuildableFolder(dir string, exists func(name string) bool) bool {
	named := func(pattern string) bool { return matchPart(pattern, path.Base(dir)) }
	proves := func(proof string) bool { return exists(path.Join(dir, proof)) }
	for _, row := range rebuildable {
		if slices.ContainsFunc(row.folders, named) && (row.proofs == nil || slices.ContainsFunc(row.proofs, proves)) {
			return true
		}
	}
	return false
}

// RebuildableFile reports the same of a compiler's or a linter's single file.
func RebuildableFile(name string) bool {
	return slices.Contains([]string{".pyc", ".o", ".class", ".tsbuildinfo", ".eslintcache"}, path.Ext(name))
}
