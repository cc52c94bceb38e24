package egress

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAllowMatches(t *testing.T) {
	for _, c := range []struct {
		allow   string
		yes, no []string
	}{
		{"example.com", []string{"example.com:443", "example.com:22"}, []string{"a.example.com:443", "notexample.com:443", "example.com.evil.test:443"}},
		{"*.example.com", []string{"a.example.com:80", "a.b.example.com:1"}, []string{"example.com:80", "aexample.com:80"}},
		{"Example.COM.:8443", []string{"example.com:8443"}, []string{"example.com:443"}},
		{"a.test, *.b.test:443", []string{"a.test:1", "x.b.test:443"}, []string{"x.b.test:80"}},
		{"bücher.test", []string{"xn--bcher-kva.test:443"}, nil},
		{"203.0.113.7:80", []string{"203.0.113.7:80"}, []string{"203.0.113.7:81", "203.0.113.8:80"}},
		{"203.0.113.0/24", []string{"203.0.113.200:22"}, []string{"203.0.114.1:22", "example.com:22"}},
		{"[2001:db8::1]:443,2001:db8::2", []string{"[2001:db8::1]:443", "[2001:db8::2]:1"}, []string{"[2001:db8::1]:80"}},
		{"npm", []string{"registry.npmjs.org:443"}, []string{"pypi.org:443"}},
		{"@registries", []string{"registry.npmjs.org:443", "pypi.org:443", "de.archive.ubuntu.com:80"}, []string{"github.com:443"}},
		{"github", []string{"github.com:22"}, []string{"someone.github.io:443"}},
	} {
		r, err := Policy{Allow: []string{c.allow}}.compile()
		if err != nil {
			t.Fatal(err)
		}
		for want, addresses := range map[bool][]string{true: c.yes, false: c.no} {
			for _, address := range addresses {
				if host, port, _ := splitPort(address); r.permits(endpoint{host, port}) != want {
					t.Errorf("--allow %s permits %s: want %v", c.allow, address, want)
				}
			}
		}
	}
}

func TestBadPolicySaysWhatToType(t *testing.T) {
	for entry, want := range map[string]string{
		"":                         "hint: write it like",
		"*":                        "leave out --allow",
		"a.test,":                  "hint: write it like",
		"a.*.test":                 "not a host name",
		"*example.com":             "not a host name",
		"exa mple.com":             "not a host name",
		"a.test:0":                 "from 1 to 65535",
		"a.test:99999":             "from 1 to 65535",
		"a.test:https":             "from 1 to 65535",
		"a.test/path":              "not a host name",
		"0x7f.1":                   "not a host name",
		"https://a.test:8443/path": "--allow a.test:8443",
		"registires":               "the presets are registries",
		"localhost:5432":           "--host-port 5432",
		"127.0.0.1:5432":           "--host-port 5432",
		"192.168.1.5:80":           "--host-port 192.168.1.5:80",
		"169.254.169.254":          "metadata",
	} {
		err := Policy{Allow: []string{entry}}.Check()
		if err == nil {
			t.Errorf("--allow %q was accepted", entry)
			continue
		}
		contains(t, err.Error(), want)
	}
	for _, entry := range []string{"", "0", "65536", "-1", "db.lan", "*:80", "1-100", ":80", "169.254.169.254:80", "[fe80::1]:80", "10.0.0.0/8:80"} {
		if (Policy{HostPorts: []string{entry}}).Check() == nil {
			t.Errorf("--host-port %q was accepted", entry)
		}
	}
}

func TestProjectLockOnlyTightens(t *testing.T) {
	w := newWorld(t, Config{Policy: Policy{Allow: []string{"a.test", "b.test"}, Within: []string{"b.test", "c.test"}}})
	w.serveHTTP(publicAddr+":80", describe)
	contains(t, w.get("http://a.test/"), "403", ".airlock.toml")
	contains(t, w.get("http://b.test/"), "200")
	contains(t, w.get("http://c.test/"), "403", "--allow c.test")
}

func TestLoadPolicy(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	load := func(text string) (Policy, error) {
		_ = os.Mkdir(filepath.Join(dir, "airlock"), 0o755)
		if err := os.WriteFile(filepath.Join(dir, "airlock", "config.toml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return LoadPolicy()
	}
	policy, err := load("[network]\nallow = ['npm']\nhost_ports = ['5432']\nno_forward = true\n")
	if err != nil || len(policy.Allow) != 1 || len(policy.HostPorts) != 1 || !policy.NoForward {
		t.Errorf("got %+v, %v", policy, err)
	}
	if _, err = load("[network]\nallow = ['*']\n"); err == nil {
		t.Fatal("a bad entry was accepted")
	}
	contains(t, err.Error(), "config.toml")
}

func FuzzPolicy(f *testing.F) {
	for _, seed := range []string{"example.com", "*.a.test:443", "[::1]:80", "10.0.0.0/8", "npm", "bücher.test", "5432"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		if r, err := (Policy{Allow: []string{entry}}).compile(); err == nil && !r.locked {
			t.Errorf("--allow %q left the run open", entry)
		}
		if opened, err := parseHostPort(entry); err == nil {
			if g, guarded := guardFor(opened.addr()); opened.port == 0 || opened.addr().IsValid() && guarded && g.scope == never {
				t.Errorf("--host-port %q opens %v", entry, opened)
			}
		}
	})
}
