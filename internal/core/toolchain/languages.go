package toolchain

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A language is one that installs itself.
type language struct {
	name    string
	alias   string // its other name in .tool-versions
	program string // the program that stands for it on PATH
	// packages are conda-forge's; the first carries the version.
	packages []string
	// series is how many numbers of a version name a line of compatible releases.
	series int
	// stashes are patterns for where version managers keep it, below the home folder.
	stashes []string
	// versionAt reads the version of the real program file.
	versionAt func(program string) (version, bool)
}

var languages = []language{
	{
		name: "go", alias: "golang", program: "go", packages: []string{"go-nocgo"}, series: 2, versionAt: goVersion,
		stashes: []string{"sdk/go*", ".asdf/installs/golang/*/go", ".local/share/mise/installs/go/*"},
	},
	{
		name: "node", alias: "nodejs", program: "node", packages: []string{"nodejs"}, series: 1, versionAt: nodeVersion,
		stashes: []string{
			".nvm/versions/node/*", ".local/share/fnm/node-versions/*/installation", ".asdf/installs/nodejs/*",
			".local/share/mise/installs/node/*",
		},
	},
	{
		name: "python", program: "python3", packages: []string{"python", "pip"}, series: 2, versionAt: pythonVersion,
		stashes: []string{
			".pyenv/versions/*", ".local/share/uv/python/cpython-*", ".asdf/installs/python/*",
			".local/share/mise/installs/python/*",
		},
	},
	{
		name: "rust", program: "rustc", packages: []string{"rust"}, series: 2, versionAt: rustVersion,
		stashes: []string{".rustup/toolchains/stable-*", ".rustup/toolchains/1.*"},
	},
}

// nodeLines names Node's long-term lines, from version 4 upwards in twos.
var nodeLines = []string{
	"argon", "boron", "carbon", "dubnium", "erbium", "fermium", "gallium", "hydrogen", "iron", "jod", "krypton",
}

// parse reads a pin. It returns nil if the pin leaves the choice to the host.
func (l *language) parse(text string) (versionRange, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	line := slices.Index(nodeLines, strings.TrimPrefix(strings.TrimPrefix(word, "lts/"), "lts-"))
	switch {
	case word == "system", l.name == "rust" && (strings.HasPrefix(word, "nightly") || strings.HasPrefix(word, "beta")):
		return nil, nil // rustup reads its own file, and conda-forge has releases only
	case slices.Contains([]string{"", "latest", "stable", "node", "default", "current"}, word):
		return anyVersion, nil
	case l.name == "node" && (word == "lts" || word == "lts/*"):
		var even versionRange
		for major := 2 + 2*len(nodeLines); major >= 20; major -= 2 {
			even = append(even, span{version{major}, version{major + 1}})
		}
		return even, nil
	case l.name == "node" && line >= 0:
		word = strconv.Itoa(4 + 2*line)
	case l.name == "python":
		word = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(word, "c"), "python"), "-@")
	}
	return parseRange(word)
}

// prefixOf returns PREFIX for PREFIX/bin/program.
func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }

func goVersion(program string) (version, bool) {
	return versionAfter(filepath.Join(prefixOf(program), "VERSION"), "go")
}

func nodeVersion(program string) (version, bool) {
	header, err := os.ReadFile(filepath.Join(prefixOf(program), "include/node/node_version.h"))
	if err != nil {
		return version{}, false
	}
	numbers := make([]any, 3)
	for i, part := range []string{"MAJOR", "MINOR", "PATCH"} {
		numbers[i] = wordAfter(header, "#define NODE_"+part+"_VERSION ")
	}
	v, _, ok := parseVersion(fmt.Sprintf("%s.%s.%s", numbers...))
	return v, ok
}

func pythonVersion(program string) (version, bool) {
	name := filepath.Base(program) // python3 is a link to python3.N
	if v, ok := versionAfter(filepath.Join(prefixOf(program), "include", name, "patchlevel.h"),
		"#define PY_VERSION "); ok {
		return v, true
	}
	v, given, ok := parseVersion(strings.TrimPrefix(name, "python"))
	return v, ok && given > 1
}

func rustVersion(program string) (version, bool) {
	return versionAfter(filepath.Join(prefixOf(program), "lib/rustlib/multirust-channel-manifest.toml"),
		"[pkg.rustc]\nversion = ")
}

// versionAfter reads the version that follows the first marker in a file.
func versionAfter(path, marker string) (version, bool) {
	data, _ := os.ReadFile(path) // a missing file has no marker
	v, _, ok := parseVersion(wordAfter(data, marker))
	return v, ok
}

func wordAfter(data []byte, marker string) string {
	_, rest, _ := bytes.Cut(data, []byte(marker))
	for word := range bytes.FieldsSeq(rest) {
		return string(bytes.Trim(word, `"`))
	}
	return ""
}
