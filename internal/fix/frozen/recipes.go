package frozen

import (
	"io/fs"
	"slices"

	"github.com/airlock/airlock/internal/base/textfile"
)

// Where a sandbox finds what was prepared. Dependencies are read-only afterwards;
// the caches are a copy that is put back between commands.
const (
	depsDir  = "/airlock/deps"
	cacheDir = "/airlock/cache"
)

// A recipe is one language's usual way to get its dependencies.
type recipe struct {
	// manifests select the recipe; a change to one starts from nothing again.
	manifests []string
	// steps may return none.
	steps func(project fs.FS) []installation
	// byTime says that the build cache goes by file times, and so would take an
	// older checkout for the one that it was built from.
	byTime bool
	// env is for every sandbox, and offline for all but the preparing one.
	env, offline []string
	// layout, which may be nil, finds the project's own code. It holds even if nothing is prepared.
	layout func(root string, project fs.FS) []string
}

func recipes() []recipe {
	fixed := func(commands ...[]string) func(fs.FS) []installation {
		return func(fs.FS) []installation { return plain(commands...) }
	}
	return []recipe{
		{
			manifests: []string{"go.mod", "go.sum", "go.work"},
			// Building the tests fills the cache, or each case would compile the standard library.
			steps: func(fs.FS) []installation {
				return []installation{
					{argv: []string{"go", "mod", "download"}, perTree: true},
					{argv: []string{"go", "test", "-vet=off", "-exec=true", "./..."}, perTree: true},
				}
			},
			env:     []string{"GOMODCACHE=" + depsDir + "/go-mod", "GOPATH=" + cacheDir + "/go"},
			offline: []string{"GOPROXY=off"},
		},
		{
			manifests: slices.Concat([]string{"pyproject.toml", "setup.py", "setup.cfg"}, requirementLists[:],
				pythonLocks[:]),
			steps:  pipSteps,
			layout: pythonLayout,
			// "uv run" is to use what pip has installed.
			offline: []string{"UV_NO_SYNC=1", "UV_OFFLINE=1"},
		},
		{
			manifests: []string{"package.json", "package-lock.json", "pnpm-workspace.yaml"},
			steps:     nodeSteps,
			env:       []string{"npm_config_cache=" + depsDir + "/npm", "npm_config_update_notifier=false"},
			offline:   []string{"npm_config_cache=/tmp/npm", "npm_config_offline=true"},
		},
		{
			manifests: []string{"pnpm-lock.yaml", "pnpm-workspace.yaml"},
			steps:     fixed(),
			// Before a script, pnpm would install again, or fetch the version of itself that is pinned.
			offline: []string{
				"pnpm_config_verify_deps_before_run=false", "pnpm_config_pm_on_fail=ignore",
				"npm_config_manage_package_manager_versions=false",
			},
		},
		{
			manifests: []string{"yarn.lock"},
			steps:     fixed(),
			// Since Yarn 2, modules are loaded straight from the archives in this folder.
			env: []string{"YARN_GLOBAL_FOLDER=" + depsDir + "/yarn"},
		},
		{
			manifests: []string{"Cargo.toml", "Cargo.lock"},
			steps:     fixed([]string{"cargo", "test", "--workspace", "--no-run"}), byTime: true,
			env:     []string{"CARGO_HOME=" + cacheDir + "/cargo", "CARGO_TARGET_DIR=" + cacheDir + "/cargo-target"},
			offline: []string{"CARGO_NET_OFFLINE=true"},
		},
		{
			manifests: []string{"pom.xml", "*/pom.xml"},
			steps:     mavenSteps,
			env:       []string{"MAVEN_OPTS=-Dmaven.repo.local=" + depsDir + "/maven"},
			offline:   []string{"MAVEN_ARGS=--offline"},
		},
		{
			manifests: []string{"*.gradle", "*.gradle.kts", "*/build.gradle*", "gradle/*.toml",
				"gradle/wrapper/*.properties"},
			steps: gradleSteps,
			env:   []string{"GRADLE_USER_HOME=" + cacheDir + "/gradle"},
		},
	}
}

// found returns those of the recipe's manifests that a project has.
func (r recipe) found(project fs.FS) (names []string) {
	for _, pattern := range r.manifests {
		matches, _ := fs.Glob(project, pattern) // the patterns are valid
		names = append(names, matches...)
	}
	return names
}

// readManifest returns nothing for a file that cannot be read: the package
// manager says better what is wrong with it.
func readManifest(project fs.FS, name string) []byte {
	file, err := project.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := textfile.ReadFrom(file, name, maxManifest)
	return data
}
