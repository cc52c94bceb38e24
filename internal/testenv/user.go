package testenv

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// A User has a fresh home, an empty project folder in it, and an environment
// with nothing of this machine's.
type User struct {
	t testing.TB

	UID     int
	Home    string
	Project string   // where commands run
	State   string   // Airlock's state folder
	Env     []string // tests may append to it
}

// NewUser returns an ordinary user: a throwaway id when the tests run as root,
// else the caller's own.
func NewUser(t testing.TB) *User {
	t.Helper()
	if os.Geteuid() == 0 {
		return newUser(t, 1_000_000+rand.IntN(1_000_000))
	}
	return newUser(t, os.Geteuid())
}

// NewRoot returns root with a fresh home. It is for harmless probes only.
func NewRoot(t testing.TB) *User {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "root")
	}
	return newUser(t, 0)
}

func newUser(t testing.TB, uid int) *User {
	t.Helper()
	// t.TempDir has a private parent, which another user could not enter.
	home, err := os.MkdirTemp("", "airlock-user")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// The tests' own folders may be read-only, as Go's module cache is.
		_ = exec.Command("chmod", "-R", "u+rwX", home).Run()
		// A process that has been told to end may still be writing there.
		var err error
		Eventually(func() bool { err = os.RemoveAll(home); return !errors.Is(err, syscall.ENOTEMPTY) })
		if err != nil {
			t.Error(err)
		}
	})
	u := &User{
		t: t, UID: uid, Home: home, Project: filepath.Join(home, "project"),
		State: filepath.Join(home, ".local/state/airlock"),
	}
	u.Env = []string{"HOME=" + home, "PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"}
	if err := os.Mkdir(u.Project, 0o755); err != nil {
		t.Fatal(err)
	}
	u.Own(home)
	u.chooseTier()
	return u
}

// Own gives the user a file, or a folder and everything in it.
func (u *User) Own(path string) {
	u.t.Helper()
	if u.UID == os.Geteuid() {
		return
	}
	err := filepath.WalkDir(path, func(name string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(name, u.UID, u.UID))
	})
	if err != nil {
		u.t.Fatal(err)
	}
}

// Write makes a file of the user's, with its folders, and returns its path.
// A relative name is in the project. Content that starts with #! is executable.
func (u *User) Write(name, content string) string {
	u.t.Helper()
	path := u.path(name)
	top := path
	for {
		if _, err := os.Lstat(filepath.Dir(top)); err == nil {
			break
		}
		top = filepath.Dir(top)
	}
	mode := fs.FileMode(0o644)
	if len(content) > 1 && content[:2] == "#!" {
		mode = 0o755
	}
	// A child forked meanwhile would hold the file open, and running it would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode))
	syscall.ForkLock.RUnlock()
	if err != nil {
		u.t.Fatal(err)
	}
	u.Own(top)
	return path
}

// Read returns a file's content. A relative name is in the project.
func (u *User) Read(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(u.path(name))
	if err != nil {
		u.t.Fatal(err)
	}
	return string(data)
}

func (u *User) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.Project, name)
}

// Command prepares a program to run as the user, in the project. The names
// "airlock" and "airlock-broker" mean this module's programs. It is killed
// when the test ends.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	u.t.Helper()
	if program == "airlock" || program == "airlock-broker" {
		program = Program(u.t, program)
	} else if filepath.Base(program) == program {
		program = Tool(u.t, program)
	}
	cmd := exec.CommandContext(u.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = u.Project, u.Env, &syscall.SysProcAttr{}
	if u.UID != os.Geteuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.UID)}
	}
	return cmd
}

// Output is what a program printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a program as [User.Command] prepares it.
func (u *User) Run(program string, args ...string) Output {
	u.t.Helper()
	return Capture(u.t, u.Command(program, args...))
}

// Must is [User.Run] for a program that has to succeed. It returns the
// standard output.
func (u *User) Must(program string, args ...string) string {
	u.t.Helper()
	out := u.Run(program, args...)
	if out.Code != 0 {
		u.t.Fatalf("%s %q: exit %d\n%s%s", program, args, out.Code, out.Stdout, out.Stderr)
	}
	return out.Stdout
}

// Capture runs cmd to its end.
func Capture(t testing.TB, cmd *exec.Cmd) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
