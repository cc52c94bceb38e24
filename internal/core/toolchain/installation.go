package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/rules/secrets"
)

var (
	// codeFolders are what programs in PREFIX/bin expect beside it, in any prefix.
	codeFolders = []string{"lib", "lib64", "libexec"}
	// dataFolders likewise, but in ~/.local they hold every program's private data.
	dataFolders = []string{"share", "include"}
	// releaseFiles start the names of files that come with a released program.
	releaseFiles = []string{"LICENSE", "LICENCE", "COPYING", "NOTICE", "VERSION"}
	// settingsFolders are read through, since people edit what is in them.
	settingsFolders = []string{"etc", "conf", "config", "init.d", "settings"}
	// stateNames are what an installation gathers in use, with any extension.
	stateNames = []string{
		"var", "log", "logs", "cache", "tmp", "run", "backup", "backups", "history", "secret", "secrets",
		"credentials", "private", "keys", "token", "tokens", "login", "auth", "password", "passwords",
	}
)

// addInstallation shows what the programs in dir need around them: all of a
// released program's folder but its credentials, and of any other only the usual parts.
func (v *view) addInstallation(dir string) {
	prefix, parts := dir, []string(nil)
	if base := filepath.Base(dir); base == "bin" || base == "sbin" {
		prefix, parts = filepath.Dir(dir), slices.Concat(codeFolders, dataFolders)
	}
	if v.looked[prefix+"\x00"] || v.shows(prefix) && prefix != dir {
		return
	}
	v.looked[prefix+"\x00"] = true
	switch {
	case filepath.Base(prefix) == ".local" && prefix != dir:
		parts = codeFolders
	case v.tooBroad(prefix):
		return
	case v.isRelease(prefix) && v.show(prefix):
		v.coverSecrets(prefix)
		return
	}
	for _, part := range matches(prefix, parts) {
		if v.show(part) {
			v.coverSecrets(part)
		}
	}
}

// isRelease reports whether a folder holds one released program. A checkout or
// a program's folder in the home, such as ~/.docker, is full of the user's own files.
func (v *view) isRelease(dir string) bool {
	name := filepath.Base(dir)
	if strings.HasPrefix(name, ".") || exists(dir, ".git") {
		return false
	}
	if fspath.Within(filepath.Dir(dir), "/opt") || hasVersion(name) {
		return true
	}
	entries, _ := os.ReadDir(dir)
	return filepath.Dir(dir) != v.Home && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return slices.ContainsFunc(releaseFiles, func(s string) bool { return strings.HasPrefix(entry.Name(), s) })
	})
}

func hasVersion(name string) bool {
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	for i := 1; i+1 < len(name); i++ {
		if name[i] == '.' && isDigit(name[i-1]) && isDigit(name[i+1]) {
			return true
		}
	}
	return false
}

// coverSecrets covers the credentials and the state in a folder that is shown.
// It looks from the top down, where people put such things, at up to maxSearched entries.
func (v *view) coverSecrets(top string) {
	type folder struct {
		path     string
		settings bool // it is one of settingsFolders, or lies in one
	}
	queue, left := []folder{{path: top}}, maxSearched
	for ; len(queue) > 0 && (left > 0 || queue[0].settings); queue = queue[1:] {
		dir := queue[0]
		entries, _ := os.ReadDir(dir.path)
		left -= len(entries)
		edited := dir.settings || dir.path == top
		for _, entry := range entries {
			name, path := entry.Name(), filepath.Join(dir.path, entry.Name())
			switch {
			case entry.Type()&fs.ModeSymlink != 0: // shows nothing by itself
			case edited && isState(top, path), !entry.IsDir() && !entry.Type().IsRegular():
				v.hide(path)
			case !entry.IsDir():
				if secrets.IsFile(name, func() string { return string(readRegular(path, maxScript)) }) ||
					edited && holdsSecret(path) {
					v.withhold(path)
				}
			case edited && (dir.settings || slices.Contains(settingsFolders, name)):
				queue = slices.Insert(queue, 1, folder{path, true})
			case name == "bin" && edited:
				v.screen(path)
			case name != "node_modules" && name != "site-packages": // other people's code, with its test keys
				queue = append(queue, folder{path: path})
			}
		}
	}
}

func isState(top, path string) bool {
	if slices.Contains(codeFolders, filepath.Base(top)) { // where these are the names of modules
		return false
	}
	name := filepath.Base(path)
	stem, extension, _ := strings.Cut(strings.ToLower(name), ".")
	isCode := slices.Contains([]string{"py", "js", "rb", "pm", "h", "jar", "so"}, extension) || isProgram(path)
	return stem == "" || slices.Contains(stateNames, stem) && !isCode || exists(path, "PG_VERSION")
}
