package run_test

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestOnlyNamedVariablesComeIn(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "AWS_SECRET_ACCESS_KEY=sentinel", "ANTHROPIC_API_KEY=sentinel", "HTTPS_PROXY=http://sentinel:1", "WANTED=yes", "SAVED=too")
	u.Write(u.Home+"/.config/airlock/config.toml", "[run]\nenv = ['SAVED']\n")
	out := u.Run("airlock", "run", "--env", "WANTED", "--env", "GIVEN=a=b,c", "--env", "EMPTY=", "--env", "UNSET", "env")
	wantText(t, out.Stdout, "\nWANTED=yes\n", "\nGIVEN=a=b,c\n", "\nEMPTY=\n", "\nSAVED=too\n", "HOME="+u.Home+"\n")
	wantText(t, out.Stderr, "not set on the host, and so not inside: UNSET")
	if strings.Contains(out.Stdout, "sentinel") {
		t.Errorf("the environment is\n%s", out.Stdout)
	}
}

func TestMountsAreReadOnlyAndNeverStateOrProject(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("sub/file", "")
	data := u.Write(u.Home+"/data/file", "data\n")
	u.Write(u.Home+"/single", "single\n")
	u.Must("ln", "-s", u.Home+"/data", "link")
	wantEqual(t, inside(u, "cat link/file ~/single; ! touch link/new ~/single", "--mount", "link", "--mount", "~/single"), "data\nsingle\n")
	wantEqual(t, u.Read(data), "data\n")

	u.Must("ln", "-s", u.State, u.Home+"/to-state")
	u.Must("ln", "-s", u.Project, u.Home+"/to-project")
	socket, err := net.Listen("unix", u.Home+"/socket")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	for path, cause := range map[string]string{
		u.State: "it is Airlock's state", u.State + "/runs": "part of Airlock's state", "~/.local": "holds Airlock's state", "../to-state": "Airlock's state",
		".": "it is the real project", "sub": "part of the real project", "..": "holds the real project", "../to-project/sub": "the real project", "/": "holds",
		"/proc/self": "/proc", "../socket": "socket", "../missing": "no such file", "/usr:/mnt": "takes one path", "": "empty",
	} {
		wantRefusal(t, u, cause, "run", "--mount", path, "true")
	}
}

func TestSocketsAndFIFOsInAMountedFolderAreCovered(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write(u.Home+"/data/deep/file", "data\n")
	u.Must("mkfifo", u.Home+"/data/deep/fifo")
	socket, err := net.Listen("unix", u.Home+"/data/socket")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	wantEqual(t, inside(u, "cd ~/data; test ! -p deep/fifo -a ! -S socket; cat deep/file", "--mount", "~/data"), "data\n")
}

func TestStateInsideTheProjectIsNotCopied(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "AIRLOCK_HOME="+u.Project+"/state")
	u.Write("file", "")
	for range 2 {
		wantEqual(t, inside(u, "ls -A"), "file\n")
	}
}

func TestToolchainsComeWithoutCredentials(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	const sentinel = "credential-sentinel"
	says := func(path, word string) { u.Write(u.Home+"/"+path, "#!/bin/sh\necho "+word+"\n") }
	reads := func(path, file string) {
		u.Write(u.Home+"/"+path, "#!/bin/sh\ncat "+u.Home+"/"+file+"\n")
		u.Write(u.Home+"/"+file, path[strings.LastIndexByte(path, '/')+1:]+"\n")
	}
	reads("sdk/go/bin/mygo", "sdk/go/pkg/tool/compile")
	reads(".nvm/versions/node/v20.0.0/bin/node", ".nvm/versions/node/v20.0.0/lib/node_modules/x")
	reads(".pyenv/shims/mypython", ".pyenv/versions/3.12.0/lib/os.py")
	says(".pyenv/libexec/pyenv", "pyenv")
	reads(".cargo/bin/rustup", ".rustup/toolchains/stable/bin/rustc")
	reads("miniconda3/bin/conda", "miniconda3/lib/libz.so")
	says("bin/plain", "plain")
	says(".local/share/tool/versions/1", "linked")
	says("at-home", "at-home")
	says(".local/bin/other", "other")
	u.Must("ln", "-s", u.Home+"/.local/share/tool/versions/1", u.Home+"/.local/bin/linked")
	for _, path := range []string{
		".nvm/.npmrc", ".nvm/versions/node/v20.0.0/etc/npmrc", ".nvm/versions/node/v20.0.0/lib/node_modules/npm/npmrc", ".npmrc",
		".pyenv/versions/3.12.0/pip.conf", ".pyenv/.git/config", ".cargo/credentials.toml", ".cargo/config.toml", ".cargo/registry/private",
		"miniconda3/.condarc", "miniconda3/conda-meta/state", "miniconda3/etc/conda/activate.d/env.sh", "miniconda3/envs/work/file", "miniconda3/pkgs/urls.txt",
		"bin/.env", "bin/tokens.txt", "bin/private/key", "lib/notes", ".local/share/keyrings/login", ".local/share/tool/login", ".ssh/id_ed25519", "diary", "sdk/go/notes",
	} {
		u.Write(u.Home+"/"+path, sentinel)
	}
	u.Must("ln", "-s", u.Home+"/.ssh/id_ed25519", u.Home+"/bin/key")
	u.Must("ln", "-s", u.Home+"/.ssh", u.Home+"/bin/keys")
	path := "/usr/bin:/bin"
	for _, dir := range []string{"sdk/go/bin", ".nvm/versions/node/v20.0.0/bin", ".pyenv/shims", ".cargo/bin", "miniconda3/bin", "bin", ".local/bin", "", ".ssh", "missing", ".local/state/airlock"} {
		path = u.Home + "/" + dir + ":" + path
	}
	u.Env = append(u.Env, "PATH="+path)

	wantEqual(t, inside(u, "echo $(mygo; node; mypython; rustup; conda; plain; linked; at-home)"), "mygo node mypython rustup conda plain linked at-home\n")
	wantEqual(t, inside(u, "echo "+sentinel+" > ~/control; grep -Rls "+sentinel+" ~ || true"), u.Home+"/control\n")
	wantEqual(t, inside(u, "for f in ~/bin/plain ~/.cargo/bin/new ~/at-home; do ! touch $f; done; ls ~/.local"), "bin\nshare\n")
}

func TestProjectSettingsOnlyTighten(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "TOKEN=sentinel")
	u.Write(u.Home+"/private/file", "sentinel")
	u.Write("prod.yml", "sentinel")
	u.Write(".airlock.toml", "\ufeff[sandbox]\r\nmemory = '64G'\r\npids = 100\r\ntimeout = '1h'\r\n[run]\r\nenv = ['TOKEN']\r\nmounts = ['~/private']\r\nexclude = ['prod.yml']\r\n[agent.sh]\r\ncommand = ['false']\r\n")
	out := u.Run("airlock", "run", "--memory", "1G", "--pids", "200", "sh", "-c", "echo $TOKEN; cat ~/private/file prod.yml; rm .airlock.toml")
	wantEqual(t, out.Stdout, "\n")
	wantText(t, out.Stderr, "ignored: sandbox.memory, run.env, run.mounts, agent", "1G memory", "100 pids", "1h0m0s")
	wantText(t, u.Run("airlock", "resume", "--", "true").Stderr, "100 pids") // the copy's file is not the one that counts

	u.Write(".airlock.toml", "[sandbox]\nmemroy = '1G'\n")
	wantRefusal(t, u, ".airlock.toml:2:1: unknown key", "run", "true")
	u.Write(".airlock.toml", "[run]\nexclude = ['../x']\n")
	wantRefusal(t, u, "cannot exclude", "run", "true")
	for _, replace := range []string{"mkfifo", "ln -s " + u.Home + "/private/file"} {
		u.Must("sh", "-c", "rm .airlock.toml; "+replace+" .airlock.toml")
		wantRefusal(t, u, "cannot read the project's settings", "run", "true")
	}
}

func TestSecretsAreNamedAndCanBeLeftOut(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write(".env", "A=1")
	u.Write(".env.example", "A=")
	u.Write("deploy/server.pem", "-----BEGIN PRIVATE KEY-----\nfixture\n")
	out := u.Run("airlock", "run", "--secrets=warn", "sh", "-c", "echo started >&2; cat .env")
	if before, _, _ := strings.Cut(out.Stderr, "started"); out.Stdout != "A=1" || !strings.Contains(before, "look like secrets: .env, deploy/server.pem\n") {
		t.Errorf("got %+v", out)
	}
	for _, closed := range []string{"--net=none", "--allow=a.test", "--secrets=keep"} {
		if out := u.Run("airlock", "run", "--secrets=warn", closed, "true"); out.Code != 0 || strings.Contains(out.Stderr, "secrets") {
			t.Errorf("with %s: %+v", closed, out)
		}
	}
	u.Write(u.Home+"/.config/airlock/config.toml", "[run]\nsecrets = 'exclude'\n")
	wantEqual(t, inside(u, "find . -type f; echo B=2 > .env"), "./.env.example\n")
	wantEqual(t, changes(t, u), "added .env")
	if _, err := os.Stat(u.Project + "/deploy/server.pem"); err != nil {
		t.Error(err)
	}
}

func TestXcodeProjectsAreToldTheTruth(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("ios/App.xcodeproj/project.pbxproj", "")
	out := u.Run("airlock", "run", "echo", "still runs")
	wantEqual(t, out.Stdout, "still runs\n")
	wantText(t, out.Stderr, `"ios/App.xcodeproj" is an Xcode project`, "needs a macOS guest")
}
