package frozen

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"slices"
)

// nodeSteps does without install scripts if npm fails with them. One that wants
// the network or git's folder would else leave the project with no module at all.
func nodeSteps(project fs.FS) []installation {
	steps := plain(nodeCommands(project)...)
	if len(steps) == 1 && steps[0].argv[0] == "npm" {
		argv := append(slices.Clone(steps[0].argv), "--ignore-scripts")
		steps[0].instead = func(out Output) ([]string, string) {
			if out.ExitCode == 0 || out.Hit != "" {
				return nil, ""
			}
			return argv, "installing again without install scripts, since npm " + out.Failure()
		}
	}
	return steps
}

// nodeCommands installs with the package manager whose files the project has.
func nodeCommands(project fs.FS) [][]string {
	has := func(name string) bool {
		_, err := fs.Stat(project, name)
		return err == nil
	}
	var manifest struct{ Dependencies, DevDependencies, Workspaces json.RawMessage }
	_ = json.Unmarshal(readManifest(project, "package.json"), &manifest)
	switch {
	case bytes.Contains(readManifest(project, "yarn.lock"), []byte("\n__metadata:")) &&
		!has("node_modules/.yarn-state.yml"):
		// Since Yarn 2 the modules may lie outside the project. The second flag keeps Yarn 1 from rewriting the lock.
		return [][]string{{"yarn", "install", "--immutable", "--frozen-lockfile"}}
	case has("node_modules"):
		return nil
	case has("pnpm-lock.yaml"):
		return [][]string{{"pnpm", "install", "--frozen-lockfile", "--store-dir", depsDir + "/pnpm"}}
	case has("pnpm-workspace.yaml"):
		return [][]string{{"pnpm", "install", "--store-dir", depsDir + "/pnpm"}}
	case manifest.Dependencies == nil && manifest.DevDependencies == nil && manifest.Workspaces == nil:
		return nil
	case has("yarn.lock"):
		return [][]string{{"yarn", "install", "--frozen-lockfile", "--cache-folder", depsDir + "/yarn-cache"}}
	case has("package-lock.json"):
		return [][]string{{"npm", "ci", "--prefer-offline", "--no-audit", "--no-fund"}}
	}
	return [][]string{{"npm", "install", "--prefer-offline", "--no-audit", "--no-fund", "--no-package-lock"}}
}
