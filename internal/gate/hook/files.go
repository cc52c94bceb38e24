package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/bash"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// fileTools are the agents' tools that take one path, by the member that holds it.
var fileTools = map[string]struct {
	member string
	writes bool
}{
	"Read": {"file_path", false}, "view_image": {"path", false},
	"Write": {"file_path", true}, "Edit": {"file_path", true}, "MultiEdit": {"file_path", true},
	"NotebookEdit": {"notebook_path", true},
}

// filesOf returns the paths that a tool's input names, and whether it is a file tool.
func filesOf(tool string, input object) (uses []gate.FileUse, isFileTool bool, err error) {
	plain, isPlain := fileTools[tool]
	switch {
	case isPlain && input.text(plain.member) != "":
		uses = []gate.FileUse{{Path: input.text(plain.member), Writes: plain.writes}}
	case tool == "Grep":
		dir := cmp.Or(input.text("path"), ".")
		uses = []gate.FileUse{{Path: dir}}
		for glob := range strings.FieldsSeq(strings.ReplaceAll(input.text("glob"), ",", " ")) {
			if glob = strings.Trim(glob, "{}"); !strings.HasPrefix(glob, "!") {
				uses = append(uses, gate.FileUse{Path: dir + "/" + strings.TrimPrefix(glob, "**/"), Glob: true})
			}
		}
	case tool == "apply_patch" && input.text("command") != "":
		for _, path := range bash.PatchedFiles(input.text("command")) {
			uses = append(uses, gate.FileUse{Path: path, Writes: true})
		}
	case isPlain || tool == "apply_patch":
		return nil, true, hint.New("the hook's input for "+tool+" names no file", "give the tool the path of a file")
	default:
		return nil, false, nil
	}
	return uses, true, nil
}

// checkFiles judges each path as it was given, and again where its links lead.
func (h Hook) checkFiles(event Event) gate.Verdict {
	var given, resolved []gate.FileUse
	place := gate.PlaceAt(event.Dir, h.Home)
	// The agent's shell may have moved to a folder, or a repository, below the one that it was started in.
	if filepath.IsAbs(h.Project) && fspath.Within(place.Project, h.Project) {
		place.Project = h.Project
	}
	for _, use := range event.Files {
		if rest, ok := strings.CutPrefix(use.Path+"/", "~/"); ok {
			use.Path = place.Home + "/" + rest
		} else if !filepath.IsAbs(use.Path) {
			use.Path = event.Dir + "/" + use.Path
		}
		// A tool may leave ".." to the kernel, or take it out by the text first.
		for _, target := range [...]string{followLinks(use.Path), followLinks(filepath.Clean(use.Path))} {
			resolved = append(resolved, withSecret(use, target))
		}
		use.Alias = resolved[len(resolved)-1].Path != filepath.Clean(use.Path)
		given = append(given, withSecret(use, filepath.Clean(use.Path)))
	}
	actual := gate.Place{Project: fspath.Resolved(place.Project), Home: fspath.Resolved(place.Home)}
	for i, use := range resolved {
		resolved[i].Path = respelled(use.Path, actual, place)
	}
	uses := append(given, resolved...)
	// An agent whose folder was moved keeps the same things in it.
	if moved := os.Getenv(h.Agent.folderVariable); filepath.IsAbs(moved) && !fspath.Within(place.Project, moved) {
		for i, use := range uses {
			if rest, err := filepath.Rel(moved, use.Path); err == nil && filepath.IsLocal(rest) {
				uses[i].Path = filepath.Join(place.Home, h.Agent.folder, rest)
			}
		}
	}
	return h.Policy.CheckFiles(uses, place)
}

// respelled writes a path without links under the names that place has for the
// project, the home and /tmp, any of which may itself lie behind a link.
func respelled(path string, actual, place gate.Place) string {
	for _, dir := range [...][2]string{{actual.Project, place.Project}, {actual.Home, place.Home},
		{fspath.Resolved("/tmp"), "/tmp"}} {
		if dir[0] != "" && fspath.Within(path, dir[0]) {
			return filepath.Join(dir[1], path[len(dir[0]):])
		}
	}
	return path
}

// followLinks resolves a path whose last parts may not exist yet, or be a link that leads nowhere.
func followLinks(path string) string {
	path, missing := linkTarget(path), ""
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		dir, name := filepath.Split(strings.TrimRight(path, "/"))
		if dir == "" {
			return filepath.Join(path, missing)
		}
		path, missing = dir, filepath.Join(name, missing)
	}
}

// withSecret returns a use of another path, and looks whether reading that would show a secret.
func withSecret(use gate.FileUse, path string) gate.FileUse {
	use.Path = path
	if use.Writes {
		return use
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return use
	}
	use.Secret = secrets.IsFile(strings.TrimPrefix(path, "/"), func() string {
		text, _ := textfile.Read(path, maxSecretFile) // one that is larger is data, and no key or setting
		return string(text)
	})
	return use
}
