package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox"
)

func (l live) files(t *testing.T) {
	ctx, content := t.Context(), strings.Repeat("every byte \x00\xff\r\n", 200_000)
	if err := l.WriteFile(ctx, "/work/a/b/big", 0o755, strings.NewReader(content)); err != nil {
		t.Fatal(err)
	}
	if onHost, err := os.ReadFile(l.work + "/a/b/big"); err != nil || string(onHost) != content {
		t.Errorf("%d bytes reached the host as %d (%v)", len(content), len(onHost), err)
	}
	l.sh(t, `cd /work/a; test -O b/big -a -x b/big && echo more >>b/big &&
		ln -s b/big link && : >"$(printf 'odd\n\377')"`)
	var read bytes.Buffer
	if err := l.ReadFile(ctx, "/work/a/link", &read); err != nil || read.String() != content+"more\n" {
		t.Errorf("read %d bytes, %v", read.Len(), err)
	}
	if info, err := l.Stat(ctx, "/work/a/link"); err != nil || info.Size != int64(read.Len()) ||
		!info.Mode.IsRegular() {
		t.Errorf("stat: %+v, %v", info, err)
	}
	entries, err := l.ReadDir(ctx, "/work/a")
	var listed string
	for _, e := range entries {
		listed += fmt.Sprintf("%c%s>%s ", e.Mode.String()[0], e.Name, e.Link)
	}
	if want := "db> Llink>b/big -odd\n\xff> "; err != nil || listed != want {
		t.Errorf("listed %q, %v; want %q", listed, err, want)
	}

	closed, full := io.Pipe()
	closed.Close()
	if err := l.ReadFile(ctx, "/work/a/b/big", full); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("reading to a writer that fails: %v", err)
	}
	err = l.WriteFile(ctx, "/work/a/b/big", 0, strings.NewReader("short"))
	if err != nil || l.sh(t, "cat /work/a/b/big") != "short" {
		t.Errorf("overwriting: %v", err)
	}
	if err := l.Remove(ctx, "/work/a/b"); !errors.Is(err, syscall.ENOTEMPTY) {
		t.Errorf("removing a folder with a file in it: %v", err)
	}
	err = errors.Join(l.Remove(ctx, "/work/a/link"), l.Remove(ctx, "/work/a/b/big"), l.Remove(ctx, "/work/a/b/"))
	if err != nil {
		t.Error(err)
	}
	if _, err := l.Stat(ctx, "/work/a/b"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after removing: %v", err)
	}
	err = errors.Join(l.Mkdir(ctx, "/work/a/c", 0o700), l.Symlink(ctx, "c", "/work/a/to"),
		l.Chmod(ctx, "/work/a/c", 0o750),
		l.Rename(ctx, "/work/a/c", "/work/a/d"))
	if got := l.sh(t, "cd /work/a; readlink to; stat -c %a d"); err != nil || got != "c\n750\n" {
		t.Errorf("after changing: %q, %v", got, err)
	}
	if err := l.Chmod(ctx, "/work/a/to", 0); !errors.Is(err, syscall.EINVAL) {
		t.Errorf("changing the mode of a link: %v", err)
	}
}

// The workload lays links and FIFOs in the way, and gains nothing by them.
func (l live) fileRights(t *testing.T) {
	ctx, outside := t.Context(), folder(t, map[string]string{"file": "the host's"})+"/file"
	l.sh(t, `cd /work; mkfifo /tmp/fifo; echo x >/tmp/locked; chmod 0 /tmp/locked
		ln -s `+outside+` host; ln -s /proc/self/environ guest; ln -s /proc/self/mem memory`)
	for _, name := range []string{
		"/work/host", "/work/guest", "/work/memory", "/proc/self/fd/3",
		"/tmp/fifo", "/tmp/locked", "/dev/zero", "/work", "relative",
	} {
		if err := l.ReadFile(ctx, name, io.Discard); err == nil {
			t.Errorf("read %s", name)
		}
		if err := l.WriteFile(ctx, name, 0, strings.NewReader("written")); err == nil {
			t.Errorf("wrote %s", name)
		}
	}
	var hidden bytes.Buffer
	if _ = l.ReadFile(ctx, "/opt/tools/token", &hidden); hidden.Len() > 0 {
		t.Errorf("read the hidden %q", &hidden)
	}
	large := bytes.NewReader(make([]byte, sandbox.MiB))
	if l.WriteFile(ctx, "/opt/tools/tool", 0, large) == nil || l.Remove(ctx, "/opt/tools/tool") == nil {
		t.Error("changed what is read-only")
	}
	if content, _ := os.ReadFile(outside); string(content) != "the host's" {
		t.Errorf("the host's file has %q", content)
	}
}
