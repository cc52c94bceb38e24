// Package deps finds the dependencies of an artifact that run code as they are
// installed. It reads them, and runs nothing.
package deps

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/replica"
	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/textfile"
)

const (
	// maxPackages is several times the dependencies of the largest real server.
	maxPackages = 20_000
	// maxManifest is far above any real package.json.
	maxManifest = 8 << 20
)

// A Package is a dependency with install scripts.
type Package struct {
	// Folder is the node_modules that holds it, on the host, and Dir its path in there.
	Folder, Dir string
	SBOM        *recon.SBOM
	// Unread says what of it could not be read.
	Unread []finding.Finding
}

// Scripts returns what npm runs when it installs the package.
func (p Package) Scripts() []recon.Entry {
	return slices.DeleteFunc(slices.Clone(p.SBOM.Entries), func(e recon.Entry) bool {
		return e.Dir != "." ||
			e.Name != "node-gyp" && (!e.Installs() || e.Path != "package.json" || strings.Contains(e.Name, "unin"))
	})
}

// Cite turns findings in the package into findings of the artifact that needs it.
func (p Package) Cite(findings []finding.Finding) []finding.Finding {
	findings = slices.Concat(findings, p.Unread)
	for i := range findings {
		f := &findings[i]
		f.Path, f.Content = path.Join("node_modules", p.Dir, f.Path), p.SBOM.Digest
		f.Message = "as this dependency is installed: " + f.Message
		if f.Source != nil {
			f.Source = &finding.Place{Path: path.Join("node_modules", p.Dir, f.Source.Path), Line: f.Source.Line}
		}
	}
	return findings
}

// Installed returns those that the artifact needs from the node_modules above it.
func Installed(ctx context.Context, sbom *recon.SBOM) []Package {
	if sbom.Root == "" || sbom.File("package.json") == nil {
		return nil
	}
	var found []Package
	for _, folder := range replica.PackagesAbove(sbom.Root) {
		from, _ := filepath.Rel(folder, sbom.Root) // both are absolute
		if !filepath.IsLocal(from) {
			from = "."
		}
		found = append(found, Below(ctx, folder, from, sbom)...)
	}
	return found
}

// Below returns those in a node_modules that the artifact needs, directly or not,
// when it lies at the path from in there.
func Below(ctx context.Context, folder, from string, sbom *recon.SBOM) []Package {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return []Package{unreadable(folder, ".", err)}
	}
	defer root.Close()
	type need struct{ from, name string }
	var queue []need
	for _, d := range sbom.Dependencies {
		if d.Ecosystem == "npm" && d.Path == "package.json" {
			queue = append(queue, need{from, d.Name})
		}
	}
	var found []Package
	for seen := map[string]bool{from: true}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		dir := resolve(root, queue[0].from, queue[0].name)
		if dir == "" || seen[dir] || from != "." && strings.HasPrefix(dir, from+"/") { // the artifact's own were read with it
			continue
		}
		if seen[dir] = true; len(seen) > maxPackages {
			return append(found, unreadable(folder, dir, fmt.Errorf("there are more than %d packages", maxPackages)))
		}
		needs, runs, err := readManifest(root, dir)
		if err != nil {
			found = append(found, unreadable(folder, dir, err))
		} else if runs {
			found = append(found, read(ctx, folder, dir))
		}
		for _, name := range needs {
			queue = append(queue, need{dir, name})
		}
	}
	return found
}

// resolve looks for a package as Node does, and returns its folder without links,
// which pnpm has for all, or "". One that leads out of the root is a workspace's own.
func resolve(root *os.Root, from, name string) string {
	for dir := from; ; dir = path.Dir(dir) {
		candidate := path.Join(dir, "node_modules", name)
		if dir == "." {
			candidate = name
		}
		if _, err := root.Stat(path.Join(candidate, "package.json")); err == nil {
			resolved, _ := filepath.Rel(fspath.Resolved(root.Name()),
				fspath.Resolved(filepath.Join(root.Name(), candidate)))
			return resolved
		}
		if dir == "." {
			return ""
		}
	}
}

// readManifest returns the names that a package needs, and whether installing it runs anything.
func readManifest(root *os.Root, dir string) (needs []string, runs bool, err error) {
	data, err := readFile(root, path.Join(dir, "package.json"))
	var manifest map[string]any // a struct would also take "Scripts", which npm does not
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	for _, section := range []string{"dependencies", "optionalDependencies", "peerDependencies"} {
		names, _ := manifest[section].(map[string]any)
		needs = append(needs, slices.Sorted(maps.Keys(names))...)
	}
	scripts, _ := manifest["scripts"].(map[string]any)
	_, noGyp := root.Stat(path.Join(dir, "binding.gyp"))
	return needs, noGyp == nil || scripts["preinstall"] != nil || scripts["install"] != nil ||
		scripts["postinstall"] != nil, err
}

func readFile(root *os.Root, name string) ([]byte, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return textfile.ReadFrom(f, name, maxManifest)
}

func read(ctx context.Context, folder, dir string) Package {
	sbom, found, err := recon.ReadFrom(ctx, filepath.Join(folder, dir), recon.Origin{Published: true})
	if err != nil {
		return unreadable(folder, dir, err)
	}
	tooLarge := slices.DeleteFunc(found, func(f finding.Finding) bool {
		return f.Rule != finding.TooLarge || !strings.Contains(f.Message, "the rest was not read")
	})
	return Package{folder, dir, sbom, tooLarge}
}

func unreadable(folder, dir string, err error) Package {
	f := finding.Finding{
		Rule:     finding.NotExamined,
		Severity: finding.High,
		Path:     ".",
		Message:  "could not be read: " + err.Error(),
	}
	return Package{folder, dir, new(recon.SBOM), []finding.Finding{f}}
}
