package agent

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/textfile"
)

// folders groups the paths to bring by their folder in the home.
func (p Profile) folders(h host, expand func(string) string) []Folder {
	var folders []Folder
	for _, path := range p.brought(h, expand) {
		source, usual, rest := h.split(path)
		i := slices.IndexFunc(folders, func(f Folder) bool { return f.Source == source })
		if i < 0 {
			i, folders = len(folders), append(folders, Folder{Source: source, Target: h.insidePath(usual)})
		}
		folders[i].Only = append(folders[i].Only, rest)
	}
	return folders
}

// brought lists the profile's paths, and the further ones that the agent would
// read by way of them. Those must be Markdown, so that a line or a link planted
// among the instructions cannot fetch a key.
func (p Profile) brought(h host, expand func(string) string) []string {
	var paths []string
	for _, path := range p.Bring {
		path = homeRelative(expand(path))
		paths = append(append(paths, path), h.linksOut(path, ".", linkDepth)...)
	}
	var imported []string
	for _, path := range p.Imports {
		imported = h.addImports(imported, homeRelative(path))
	}
	paths = slices.Concat(paths, imported, h.above(p.Above))
	return paths[:min(len(paths), len(p.Bring)+maxFollowed)]
}

// linksOut lists the links in a folder below top that would lead nowhere in a
// copy of top. Installers of skills and managers of dotfiles make them.
func (h host) linksOut(top, below string, depth int) (paths []string) {
	entries, _ := os.ReadDir(filepath.Join(h.source(top), below)) // it may be a file, or absent
	for _, entry := range entries {
		name := filepath.Join(below, entry.Name())
		link := filepath.Join(h.source(top), name)
		if entry.IsDir() && depth > 1 {
			paths = append(paths, h.linksOut(top, name, depth-1)...)
		}
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		target, err := os.Readlink(link)
		staysIn := !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(below, target))
		if err == nil && !staysIn && (isMarkdown(link) || h.holdsInstructions(link)) {
			paths = append(paths, filepath.Join(top, name))
		}
	}
	return paths
}

// holdsInstructions reports whether a folder is a skill, or has only Markdown.
func (h host) holdsInstructions(dir string) bool {
	if _, holdsHome := under(fspath.Resolved(dir), fspath.Resolved(h.Home)); holdsHome {
		return false
	}
	entries, err := os.ReadDir(dir)
	return isMarkdown(filepath.Join(dir, "SKILL.md")) ||
		err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
			return !isMarkdown(filepath.Join(dir, e.Name()))
		})
}

// addImports adds to paths the files that one names as @PATH, and theirs in turn.
func (h host) addImports(paths []string, from string) []string {
	text, _ := textfile.Read(h.source(from), maxInstructions) // the agent too passes over what it cannot read
	for word := range strings.FieldsSeq(string(text)) {
		name, isImport := strings.CutPrefix(word, "@")
		if !isImport {
			continue
		}
		name, _, _ = strings.Cut(name, "#")
		path, inHome := strings.CutPrefix(name, "~/")
		if filepath.IsAbs(name) {
			path, _ = under(h.Home, name)
		} else if !inHome {
			path = filepath.Join(filepath.Dir(from), name)
		}
		path = filepath.Clean(path)
		_, inProject := under(h.Project, h.source(path))
		if filepath.IsLocal(path) && !inProject && len(paths) < maxFollowed && !slices.Contains(paths, path) &&
			isMarkdown(h.source(path)) {
			paths = h.addImports(append(paths, path), path)
		}
	}
	return paths
}

// above lists the files of the given names in the folders between the project
// and the home. Those may be a downloaded repository's, so their imports are
// not followed, nor a link that leaves its folder.
func (h host) above(names []string) (paths []string) {
	for dir, inHome := under(h.Home, h.Project); inHome && dir != "."; {
		dir = filepath.Dir(dir)
		for _, name := range names {
			path := filepath.Join(dir, name)
			if file := h.source(path); isMarkdown(file) &&
				filepath.Dir(fspath.Resolved(file)) == fspath.Resolved(filepath.Dir(file)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// isMarkdown judges the file that a path really leads to.
func isMarkdown(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && strings.EqualFold(filepath.Ext(fspath.Resolved(path)), ".md")
}

// under returns the rest of path after dir, if path is dir or lies in it.
func under(dir, path string) (string, bool) {
	rest, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(rest) {
		return "", false
	}
	return rest, true
}
