package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// plan lays files out in a fresh home, whose project folder is "p", and plans
// with the given entries of it on PATH.
func plan(t *testing.T, files map[string]string, links map[string]string, path ...string) (Plan, string) {
	t.Helper()
	home := fspath.Resolved(t.TempDir())
	write(t, home, files)
	for link, target := range links {
		link = filepath.Join(home, link)
		if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(strings.Replace(target, "~", home, 1), link); err != nil {
			t.Fatal(err)
		}
	}
	for i := range path {
		path[i] = filepath.Join(home, path[i])
	}
	env := map[string]string{"PATH": strings.Join(path, ":")}
	m := Machine{Getenv: func(name string) string { return env[name] }, Home: home, State: home + "/state"}
	p, err := m.Plan(t.Context(), home+"/p", home+"/p")
	if err != nil {
		t.Fatal(err)
	}
	return p, home
}

// shown returns the read-only sources below home.
func shown(p Plan, home string) string {
	var sources []string
	for _, m := range p.Mounts {
		if name, ok := strings.CutPrefix(m.Source, home); ok && m.Access == sandbox.ReadOnly {
			sources = append(sources, "~"+name)
		}
	}
	slices.Sort(sources)
	return strings.Join(sources, " ")
}

func nodeFiles(files map[string]string, versions ...version) map[string]string {
	for _, v := range versions {
		prefix := ".nvm/versions/node/v" + v.String()
		files[prefix+"/bin/node"] = "#!/bin/false"
		files[prefix+"/include/node/node_version.h"] = fmt.Sprintf(
			"#define NODE_MAJOR_VERSION %d\n#define NODE_MINOR_VERSION %d\n#define NODE_PATCH_VERSION %d\n", v[0], v[1], v[2])
	}
	return files
}

func TestChoiceAmongTheHostsVersions(t *testing.T) {
	for pin, want := range map[string]string{">=6": "6.1.0", "8": "8.10.0", "8.9": "8.9.4", "lts/carbon": "8.10.0"} {
		p, home := plan(t, nodeFiles(map[string]string{"p/.nvmrc": pin}, version{6, 1}, version{8, 9, 4}, version{8, 10}), nil, ".nvm/versions/node/v6.1.0/bin")
		path := p.Env[slices.IndexFunc(p.Env, func(e string) bool { return strings.HasPrefix(e, "PATH=") })]
		bin := "/.nvm/versions/node/v" + want + "/bin"
		if lookPath("node", filepath.SplitList(path[5:])) != home+bin+"/node" || !strings.Contains(shown(p, home), bin) || len(p.Notes) > 0 {
			t.Errorf("%s: want %s, got %+v", pin, want, p)
		}
	}
}

func TestLinksRevealNoMoreThanPrograms(t *testing.T) {
	for name, c := range map[string]struct {
		files, links map[string]string
		path, want   string
	}{
		"an npm program gets its packages": {
			map[string]string{"n/lib/node_modules/x/cli.js": "#!", "n/etc/npmrc": ""}, map[string]string{"bin/x": "../n/lib/node_modules/x/cli.js"},
			"bin", "~/bin ~/n/lib/node_modules",
		},
		"a pipx program gets its environment": {
			map[string]string{"v/bin/x": "#!", "v/pyvenv.cfg": "", "v/lib/a": "", "v/pip.conf": ""}, map[string]string{"bin/x": "~/v/bin/x"},
			"bin", "~/bin ~/v/bin ~/v/lib ~/v/pyvenv.cfg",
		},
		"links into the project or the state lead nowhere": {
			map[string]string{"p/node_modules/x": "#!", "state/y": "#!"}, map[string]string{"bin/x": "~/p/node_modules/x", "bin/y": "~/state/y"},
			"bin", "~/bin",
		},
		"a folder that is a link to the home": {
			map[string]string{"x": "#!", "diary": ""}, map[string]string{"bin": "~"}, "bin", "~/x",
		},
		"a part that is a link to the home": {
			map[string]string{"t/bin/node": "#!"}, map[string]string{"t/lib": "~"}, "t/bin", "~/t/bin",
		},
		"the project's own folders are the copy's": {
			map[string]string{"p/a": "", "secret/x": "#!"}, map[string]string{"p/bin": "~/secret"}, "p/bin", "",
		},
		"the project's environment gets a version manager's Python": {
			map[string]string{".pyenv/versions/3.9.1/bin/python3.9": "#!", ".pyenv/versions/3.9.1/lib/python3.9/os.py": "", "p/.venv/pyvenv.cfg": ""},
			map[string]string{".pyenv/versions/3.9.1/bin/python3": "python3.9", "p/.venv/bin/python": "~/.pyenv/versions/3.9.1/bin/python3"},
			"none", "~/.pyenv/versions/3.9.1/bin ~/.pyenv/versions/3.9.1/lib",
		},
		"and nothing else": {
			map[string]string{"secret/bin/python3.9": "#!", "p/.venv/pyvenv.cfg": ""}, map[string]string{"p/.venv/bin/python": "~/secret/bin/python3.9"}, "none", "",
		},
	} {
		if p, home := plan(t, c.files, c.links, c.path); shown(p, home) != c.want {
			t.Errorf("%s: shown %q, want %q", name, shown(p, home), c.want)
		}
	}
}

func TestLayoutsShowTheirPartsAndCoverTheirSecrets(t *testing.T) {
	for root, c := range map[string]struct{ files, path, shown, covered string }{
		".local/share/fnm/node-versions/v22/installation": {
			"bin/node etc/npmrc lib/node_modules/npm/npmrc", "bin", "bin lib", "lib/node_modules/npm/npmrc",
		},
		".rbenv":  {"libexec/rbenv shims/ruby notes versions/3/etc/gemrc", "shims", "libexec shims versions", "versions/3/etc/gemrc"},
		".nodenv": {"libexec/nodenv shims/node versions/22/etc/npmrc", "shims", "libexec shims versions", "versions/22/etc/npmrc"},
		".asdf":   {"shims/python asdfrc installs/python/3/pip.conf", "shims", "installs shims", "installs/python/3/pip.conf"},
		".local/share/mise": {
			"shims/node downloads/a installs/node/22/etc/npmrc", "shims", "installs shims", "installs/node/22/etc/npmrc",
		},
		"jdk": {"bin/java lib/modules conf/management/jmxremote.password", "bin", "bin conf lib", "conf/management"},
	} {
		files := map[string]string{}
		for name := range strings.FieldsSeq(c.files) {
			files[root+"/"+name] = "#!"
		}
		p, home := plan(t, files, nil, root+"/"+c.path)
		var covered []string
		for _, m := range p.Mounts {
			if m.Access == sandbox.Hidden {
				covered = append(covered, strings.TrimPrefix(m.Target, home+"/"+root+"/"))
			}
		}
		if got := strings.ReplaceAll(shown(p, home), "~/"+root+"/", ""); got != c.shown || strings.Join(covered, " ") != c.covered {
			t.Errorf("%s: shown %q, covered %q", root, got, covered)
		}
	}
}

func TestTheProjectCannotSupplyTheInstaller(t *testing.T) {
	p, home := plan(t, map[string]string{"p/.nvmrc": "5", "p/bin/micromamba": "#!/bin/sh\n: > \"$0.ran\""}, nil, "p/bin")
	if exists(home, "p/bin/micromamba.ran") || len(p.Notes) != 1 || !strings.Contains(p.Notes[0], "micromamba, which is not on PATH") {
		t.Errorf("notes: %q", p.Notes)
	}
}
