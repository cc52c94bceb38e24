package network_test

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"path/filepath"
	"testing"

	"github.com/airlock/airlock/internal/base/archive/archivetest"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

func TestClientsThatKnowNoProxy(t *testing.T) {
	t.Parallel()
	site(t, "www.clients.test", hello)
	u := newUser(t)
	addClient(t, u)
	for _, client := range [][]string{
		{testenv.Tool(t, "curl"), "-sS"},
		{testenv.Tool(t, "curl"), "-sS", "--ipv6"},
		{testenv.Tool(t, "node"), "-e", "fetch(process.argv[1]).then(r => r.text()).then(console.log)"},
		{testenv.Tool(t, "python3"), "-c", "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read())"},
		{"./client", "get"},
	} {
		for flags, url := range map[string]string{"": "https://www.clients.test/", "--allow *.clients.test": "http://www.clients.test/", "--allow www.clients.test:443": "https://www.clients.test/"} {
			contains(t, u.Must("airlock", run(flags, append(client, url)...)...), "hello from www.clients.test")
			events := historyOf(t, u)
			for _, kind := range []timeline.Kind{timeline.DNS, timeline.Connect} {
				event := events.first(t, kind, "www.clients.test")
				if events.program(event.PID) != filepath.Base(client[0]) || event.Flagged != (flags == "") || event.Refused {
					t.Errorf("%s %s: %+v", client[0], flags, event)
				}
			}
		}
	}
}

func TestNetworkEventsFollowTheirProcess(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// Subshells that only fork, and programs that ask as soon as they start.
	script := `for i in {1..30}; do (: </dev/tcp/forked$i.test/80); getent hosts started$i.test; done`
	u.Must("airlock", run("--allow other.test", "bash", "-c", script)...)
	met, checked := map[int]bool{}, 0
	for _, event := range historyOf(t, u) {
		if event.Host == "" {
			met[event.PID] = true
		} else if checked++; !met[event.PID] {
			t.Errorf("before its process: %+v", event)
		}
	}
	if checked < 90 {
		t.Errorf("only %d network events", checked)
	}
}

func TestServerWithOnlyIPv6(t *testing.T) {
	t.Parallel()
	testenv.Network(t).Point("six.test", testenv.PublicIPv6)
	site(t, "six.test", hello)
	out := newUser(t).Must("airlock", run("", "curl", "-sS", "https://six.test/", "http://["+testenv.PublicIPv6+"]/")...)
	contains(t, out, "hello from six.test", "hello from ["+testenv.PublicIPv6+"]")
}

func TestGitClone(t *testing.T) {
	t.Parallel()
	owner := newUser(t)
	owner.Write("README", "cloned text\n")
	owner.Must("sh", "-ec", "git init -q; git add .; git -c user.name=t -c user.email=t@t.invalid commit -qm first")
	site(t, "github.com", &cgi.Handler{Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + owner.Home, "GIT_HTTP_EXPORT_ALL=1", "HOME=" + owner.Home,
		"GIT_CONFIG_GLOBAL=" + owner.Write(filepath.Join(owner.Home, "gitconfig"), "[safe]\ndirectory = *\n"),
	}})

	u := newUser(t)
	for flags, url := range map[string]string{"": "https://github.com/project", "--allow code-hosts": "http://github.com/project"} {
		contains(t, u.Must("airlock", run(flags, "sh", "-ec", "git clone -q "+url+" clone; cat clone/README")...), "cloned text")
		if event := historyOf(t, u).first(t, timeline.Connect, "github.com"); event.Flagged || event.PID == 0 {
			t.Errorf("%+v", event)
		}
	}
}

func TestNpmInstall(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "npm")
	tarball := archivetest.Tgz(t, "package/package.json", `{"name": "fixture", "version": "1.0.0"}`, "package/index.js", `console.log("installed code")`)
	registry := http.NewServeMux()
	registry.HandleFunc("/fixture.tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tarball) })
	registry.HandleFunc("/fixture", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"name": "fixture", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": "fixture", "version": "1.0.0", "dist": {"tarball": "https://registry.npmjs.org/fixture.tgz"}}}}`)
	})
	site(t, "registry.npmjs.org", registry)

	u := newUser(t)
	u.Write("package.json", `{"dependencies": {"fixture": "1"}}`)
	script := `npm install --no-audit --registry https://registry.npmjs.org/; node -e 'require("fixture")'`
	contains(t, u.Must("airlock", run("--allow registries", "sh", "-ec", script)...), "installed code")
	if event := historyOf(t, u).first(t, timeline.Connect, "registry.npmjs.org"); event.Flagged || event.Port != 443 {
		t.Errorf("%+v", event)
	}
}

func TestFiveHundredConnectionsAtOnce(t *testing.T) {
	t.Parallel()
	serveTCP(t, "many.test", 7, echo)
	u := newUser(t)
	addClient(t, u)
	if got := u.Must("airlock", run("--allow many.test", "./client", "hold", "many.test:7", "500")...); got != "500" {
		t.Errorf("held %q", got)
	}
	connections := 0
	for _, event := range historyOf(t, u) {
		if event.Kind == timeline.Connect && event.Host == "many.test" && event.PID != 0 {
			connections++
		}
	}
	if connections != 500 {
		t.Errorf("%d connections are in the timeline", connections)
	}
}
