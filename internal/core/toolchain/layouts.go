package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A layout is a known way to install a toolchain. Only the parts that it
// lists are shown, so whatever else is kept beside them stays out, known or not.
type layout struct {
	name string
	// folders are the names that its entry on PATH may have.
	folders []string
	// mark, a pattern under the root, tells the layout from others.
	mark string
	// parts are shown; they may be patterns.
	parts []string
	// secrets are patterns inside the parts that are covered again.
	secrets []string
	// variable is set to the root.
	variable string
}

// layouts is searched in order. The root is the folder above the one on PATH.
func layouts() []layout {
	bin, shimmed := []string{"bin"}, []string{"bin", "shims", "libexec"}
	manager := func(name string) layout {
		return layout{
			name: name, folders: shimmed, mark: "libexec/" + name, variable: strings.ToUpper(name) + "_ROOT",
			parts: []string{"bin", "libexec", "shims", "versions", "version", "plugins", name + ".d"},
			// Each version can hold its own index passwords.
			secrets: []string{
				"versions/*/pip.conf", "versions/*/.condarc", "versions/*/etc/npmrc", "versions/*/etc/gemrc",
			},
		}
	}
	return []layout{
		{ // not .condarc, etc/conda (variables), pkgs/urls.txt (tokens) or other environments
			name: "conda", folders: []string{"bin", "condabin"}, mark: "conda-meta",
			parts: []string{
				"bin", "condabin", "lib", "lib64", "libexec", "include", "share", "ssl", "go", "compiler_compat",
				"*-conda-linux-gnu",
			},
		},
		{ // a Go tree holds nothing of the user's; the module cache and its settings lie elsewhere
			name: "go", folders: bin, mark: "pkg/tool",
			parts: []string{"bin", "pkg", "src", "lib", "VERSION", "go.env"},
		},
		{ // nvm, fnm and plain downloads; not etc/npmrc, which holds tokens
			name: "node", folders: bin, mark: "bin/node",
			parts: []string{"bin", "lib", "include"}, secrets: []string{"lib/node_modules/npm/npmrc"},
		},
		{ // not credentials.toml, config.toml, or the registry's cache of private crates
			name: "rustup", folders: bin, mark: "bin/rustup",
			parts: []string{"bin"},
		},
		{ // one toolchain, as rustup or the standalone installer lays it out
			name: "rust", folders: bin, mark: "lib/rustlib",
			parts: []string{"bin", "lib", "libexec"},
		},
		manager("pyenv"), manager("rbenv"), manager("nodenv"),
		{ // not pip.conf
			name: "venv", folders: bin, mark: "pyvenv.cfg",
			parts: []string{"bin", "lib", "lib64", "include", "pyvenv.cfg"},
		},
		{ // one Python, however it was built; not pip.conf
			name: "python", folders: bin, mark: pythonMark,
			parts: []string{"bin", "lib", "lib64", "include"},
		},
		{ // not conf/management, which holds JMX passwords
			name: "jdk", folders: bin, mark: "lib/modules", variable: "JAVA_HOME",
			parts: []string{"bin", "lib", "include", "conf", "release"}, secrets: []string{"conf/management"},
		},
		{ // asdf and mise; not their settings, which hold variables
			name: "asdf", folders: []string{"bin", "shims"}, mark: "installs",
			parts: []string{"bin", "shims", "lib", "installs", "plugins"}, secrets: []string{
				"installs/*/*/etc/npmrc", "installs/*/*/pip.conf",
			},
		},
	}
}

// addLayout shows the toolchain to which dir belongs, if its layout is known.
func (v *view) addLayout(dir string) bool {
	root, folder := filepath.Dir(dir), filepath.Base(dir)
	if v.tooBroad(root) || filepath.Base(root) == ".local" { // shared by everything, so no one toolchain's
		return false
	}
	for _, l := range layouts() {
		if !slices.Contains(l.folders, folder) || len(matches(root, []string{l.mark})) == 0 {
			continue
		}
		if v.looked[root+"\x00"+l.name] {
			return true
		}
		v.looked[root+"\x00"+l.name] = true
		for _, part := range matches(root, l.parts) {
			v.show(part)
		}
		for _, secret := range matches(root, l.secrets) {
			v.hide(secret)
		}
		if v.shows(dir) && folder != "shims" { // which a program writes
			v.screen(dir)
		}
		if l.variable != "" {
			v.setenv(l.variable, root)
		}
		v.addCompanions(l.name, root)
		return v.shows(dir)
	}
	return false
}

// addCompanions shows what a layout keeps outside its root.
func (v *view) addCompanions(name, root string) {
	switch name {
	case "rustup":
		home := filepath.Clean(cmp.Or(v.Getenv("RUSTUP_HOME"), filepath.Join(v.Home, ".rustup")))
		if filepath.IsAbs(home) && v.show(filepath.Join(home, "toolchains")) {
			v.show(filepath.Join(home, "settings.toml"))
			v.setenv("RUSTUP_HOME", home)
		}
	case "venv":
		v.follow(filepath.Join(root, "bin", "python"))
		v.addVenvBase(root)
	case "pyenv":
		if version := v.Getenv("PYENV_VERSION"); version != "" {
			v.setenv("PYENV_VERSION", version)
		}
	}
}

// browsers are the downloads of test tools, below the home folder. Their
// profiles, which hold cookies, lie beside them.
var browsers = []string{
	".cache/ms-playwright/chromium*-[0-9]*", ".cache/ms-playwright/firefox-[0-9]*",
	".cache/ms-playwright/webkit-[0-9]*",
	".cache/ms-playwright/ffmpeg-[0-9]*", ".cache/puppeteer/*/linux*", ".cache/Cypress/[0-9]*/Cypress",
}

func (v *view) addBrowsers() {
	for _, dir := range matches(v.Home, browsers) {
		v.show(dir)
	}
}

// matches returns the existing paths under root that fit any of the patterns.
// The root itself is never taken as a pattern.
func matches(root string, patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		names, _ := doublestar.Glob(os.DirFS(root), pattern) // what cannot be listed has no matches
		for _, name := range names {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}
