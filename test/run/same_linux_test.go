package run_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// wantSame checks that a script prints inside what it prints outside.
func wantSame(t *testing.T, u *testenv.User, script string) {
	t.Helper()
	outside := u.Must("sh", "-ec", script)
	if outside == "" {
		t.Fatalf("%s prints nothing", script)
	}
	wantEqual(t, inside(u, script), outside)
}

func TestProcessorsAreShownAndTheRestOfSysIsNot(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	wantSame(t, u, "cat /sys/devices/system/cpu/online; lscpu -p")
	wantEqual(t, inside(u, "ls /sys/devices; test ! -e /sys/class -a ! -e /sys/firmware -a ! -e /sys/fs"), "system\n")
}

func TestTheUserKeepsTheirName(t *testing.T) {
	asUserAndRoot(t, func(t *testing.T, u *testenv.User) {
		name := "ada" // for an id that only a directory service knows
		u.Env = append(u.Env, "USER="+name)
		if known := u.Run("id", "-un"); known.Code == 0 {
			name = strings.TrimSpace(known.Stdout)
		}
		wantEqual(t, inside(u, "echo $(id -un) $USER $LOGNAME"), name+" "+name+" "+name+"\n")
	})
}

func TestFakerootWorks(t *testing.T) {
	t.Parallel()
	wantSame(t, testenv.NewUser(t), testenv.Tool(t, "fakeroot")+" sh -ec 'touch f; chown 0:7 f; stat -c %u:%g f; rm f'")
}

func TestPostgreSQLStartsAThrowawayCluster(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "USER=ada")
	wantText(t, inside(u, testenv.Tool(t, "pg_virtualenv")+" psql -Atc \"select 'role ' || user\""), "role "+inside(u, "id -un"))
}

func TestABrowserStartsWithoutFlags(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("page.html", "<script>document.write(6 * 7)</script>")
	wantText(t, inside(u, testenv.Tool(t, "chromium")+" --headless --dump-dom page.html"), "<body>42")
}

func TestDownloadedBrowsersComeWithoutProfiles(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write(u.Home+"/.cache/ms-playwright/chromium-1200/chrome", "")
	u.Write(u.Home+"/.cache/ms-playwright/mcp-chromium-profile/Cookies", "")
	wantEqual(t, inside(u, "cd ~/.cache; find . -type f"), "./ms-playwright/chromium-1200/chrome\n")
}

func TestAVirtualEnvironmentGetsItsBasePython(t *testing.T) {
	for _, c := range []struct{ venv, flag string }{{"env", "--symlinks"}, {"api/.venv", "--copies"}} {
		t.Run(c.flag, func(t *testing.T) {
			t.Parallel()
			u := testenv.NewUser(t)
			u.Must("sh", "-ec", `python=$(readlink -f /usr/bin/python3); mkdir -p ~/built/bin ~/built/lib
				cp $python ~/built/bin; cp -rs /usr/lib/${python##*/} ~/built/lib; echo sentinel >~/built/pip.conf
				~/built/bin/python3* -m venv --without-pip $1 $0`, c.venv, c.flag)
			wantSame(t, u, c.venv+"/bin/python -c 'import json; print(json.__file__)' | grep built/lib")
			inside(u, "test ! -s ~/built/pip.conf")
		})
	}
}

func TestAToolGetsItsInstallationWithoutCredentials(t *testing.T) {
	t.Parallel()
	const sentinel = "dummy-value-5555"
	u := testenv.NewUser(t)
	for program, data := range map[string]string{
		"vendor/linked-1.0/bin/linked": "templates/a", "vendor/flat-2.1/flat": "data.txt",
		"sdk/licensed/bin/licensed": "conf/logging.properties", ".tool/bin/dotted": "share/a",
	} {
		prefix := u.Home + "/" + strings.TrimSuffix(program[:strings.LastIndexByte(program, '/')], "/bin")
		u.Write(u.Home+"/"+program, "#!/bin/sh\ncat "+prefix+"/"+data+"\n")
		u.Write(prefix+"/"+data, data+"\n")
		for name, text := range map[string]string{
			".env": "A=", "credentials.json": "", "token": "", "logs/today": "", "conf/settings.xml": "<password>",
			"etc/deep/app.ini": "api_key = ", "share/tls/id_rsa": "", "share/.netrc": "",
		} {
			u.Write(prefix+"/"+name, text+sentinel)
		}
	}
	u.Write(u.Home+"/sdk/licensed/LICENSE", "")
	u.Write(u.Home+"/.tool/notes", sentinel)
	u.Must("sh", "-c", "mkdir ~/bin; ln -s ~/vendor/*/bin/linked ~/vendor/*/flat ~/bin")
	u.Env = append(u.Env, strings.ReplaceAll("PATH=~/bin:~/sdk/licensed/bin:~/.tool/bin:/usr/bin:/bin", "~", u.Home))

	wantSame(t, u, "linked; flat; licensed; dotted")
	wantEqual(t, inside(u, "echo "+sentinel+" >~/control; grep -Rls "+sentinel+" ~"), u.Home+"/control\n")
}

func TestTheSummaryNamesWhatWasNotShown(t *testing.T) {
	for name, c := range map[string]struct{ setUp, script string }{
		"a link":     {"mkdir node_modules; ln -s '../../my lib' node_modules/lib", "cat node_modules/lib/file"},
		"a manifest": {`mkdir app; echo 'lib = { path = "../../my lib" }' >app/Cargo.toml`, "cat ../my*/file"},
		"a script":   {`echo 'cd "../my lib" && cat file' >build.sh`, "sh build.sh"},
		"a command":  {"", "ls ~/my\\ lib"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := testenv.NewUser(t)
			u.Write(u.Home+"/my lib/file", "")
			u.Write(u.Home+"/.aws/credentials", "")
			u.Must("sh", "-ec", "ln -s ~/.aws login; ln -s ../gone dangling; ln -s /etc/hostname system; "+c.setUp)
			out := u.Run("airlock", "run", "--net", "none", "sh", "-c", c.script)
			wantText(t, out.Stderr, u.Home+"/my lib is not shown inside; add --mount '"+u.Home+"/my lib'\n")
			if n := strings.Count(out.Stderr, "not shown"); n != 1 {
				t.Errorf("%d paths are named in\n%s", n, out.Stderr)
			}
			out = u.Run("airlock", "run", "--net", "none", "--mount", "../my lib", "sh", "-c", c.script+" && exit 7")
			if out.Code != 7 || strings.Contains(out.Stderr, "not shown") {
				t.Errorf("with the flag: %+v", out)
			}
		})
	}
}

func TestSameOnGVisor(t *testing.T) {
	testenv.Tool(t, "runsc")
	testenv.OnTier(t, "gvisor", map[string]func(*testing.T){
		"Name":       TestTheUserKeepsTheirName,
		"Processors": func(t *testing.T) { wantText(t, inside(testenv.NewUser(t), "lscpu -p=cpu"), "\n0\n") },
	})
}
