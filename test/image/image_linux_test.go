// Package image_test runs images through the program, from a real registry.
package image_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/image/imagetest"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmtest"
	"github.com/airlock/airlock/internal/testenv"
)

// busybox returns the layout of a small system, and its digest.
func busybox(t *testing.T, more ...string) (dir, digest string) {
	t.Helper()
	program, err := os.ReadFile(testenv.Tool(t, "busybox"))
	if err != nil {
		t.Fatal(err)
	}
	l := imagetest.NewLayout(t)
	manifest := l.Image("", []string{"PATH=/opt/app/bin:/bin", "FROM=the image", "HOME=/root"},
		imagetest.Layer("usr/bin/busybox*="+string(program), "bin->usr/bin", "bin/sh->/bin/busybox", "bin/cat=>bin/busybox", "bin/ls->busybox",
			"etc/release=old\n", "etc/passwd=root only", "opt/app/old=1", "tmp/stale=1"),
		imagetest.Layer(append([]string{"etc/release=new\n", "opt/app/.wh.old", "opt/app/bin/hello*=#!/bin/sh\necho hello from $FROM",
			"bin/bash*=#!/bin/sh\nshift 3; exec sh -c \"$@\""}, more...)...))
	return l.Publish(manifest), manifest["digest"].(string)
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func lastReceipt(u *testenv.User) string {
	receipts := strings.Split(strings.TrimSpace(u.Must("airlock", "receipts", "--json")), "\n")
	return receipts[len(receipts)-1]
}

func TestEachTierRunsAnImageFromARegistry(t *testing.T) {
	t.Parallel()
	layout, digest := busybox(t)
	name := imagetest.NewRegistry(t).Push(t, layout, "team/app:v1")
	for _, c := range []struct {
		name, tier string
		user       func(testing.TB) *testenv.User
	}{
		{"native", "native", testenv.NewUser}, {"gvisor", "gvisor", testenv.NewUser}, {"vm", "vm", testenv.NewUser},
		{"native as root", "native", testenv.NewRoot},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := c.user(t)
			if c.tier == "vm" {
				vmtest.Equip(t, u)
			}
			u.Env = append(u.Env, "USER=ada")
			user := cmp.Or(u.Run("sh", "-c", "id -un >/dev/null && id -un").Stdout, "ada\n")
			u.Write("input", "from the project\n")
			out := u.Run("airlock", "run", "--isolation", c.tier, "--image", name, "sh", "-c",
				`hello; cat /etc/release input; ls /opt/app; echo $HOME; busybox whoami; echo made >output
				for f in /tmp/stale /usr/bin/python3; do test -e $f && echo saw $f; done
				for f in /etc/release /opt/app/bin/new /usr/bin/new /new; do (echo x >$f) 2>/dev/null && echo wrote $f; done; true`)
			if want := "hello from the image\nnew\nfrom the project\nbin\n" + u.Home + "\n" + user; out.Stdout != want || out.Code != 0 {
				t.Fatalf("exit %d\n%s%swant\n%s", out.Code, out.Stdout, out.Stderr, want)
			}
			wantText(t, out.Stderr, "layer 2 of 2", digest)
			wantText(t, lastReceipt(u), `"image":"`+digest+`"`, `"tier":"`+c.tier+`"`)
			wantText(t, u.Must("airlock", "timeline", "--json"), `"path":"/opt/app/bin/hello"`)
			if u.Must("airlock", "apply"); u.Read("output") != "made\n" {
				t.Error("the change was not applied")
			}
		})
	}
}

// withArchive returns a user who has the image as ~/image.tar.
func withArchive(t *testing.T, more ...string) (u *testenv.User, path, digest string) {
	t.Helper()
	layout, digest := busybox(t, more...)
	u = testenv.NewUser(t)
	path = filepath.Join(u.Home, "image.tar")
	imagetest.Copy(t, layout, "oci-archive:"+path)
	u.Own(path)
	return u, path, digest
}

func TestOtherDoorsTakeAnImage(t *testing.T) {
	t.Parallel()
	u, path, digest := withArchive(t)
	wantText(t, u.Must("airlock", "exec", "--image", "../image.tar", "--lang", "bash", "-c", "echo $FROM"), "the image")
	wantText(t, lastReceipt(u), digest)

	u.Write("answer", "wrong\n")
	checks := u.Write(u.Home+"/checks.toml", `editable = ["answer"]
[[case]]
name = "answer"
run = ["cat", "/etc/release", "answer"]
stdout = "new\nright\n"
before = "fail"`)
	patch := u.Write(u.Home+"/patch", "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-wrong\n+right\n")
	u.Must("airlock", "judge", "--image", path, "--checks", checks, "--patch", patch)
	wantText(t, lastReceipt(u), digest)
}

func TestWhoChoosesTheImage(t *testing.T) {
	t.Parallel()
	u, path, _ := withArchive(t)
	const which = "cat /etc/release 2>/dev/null || echo host"
	want := func(root string, args ...string) string {
		t.Helper()
		out := u.Run("airlock", args...)
		if out.Stdout != root+"\n" {
			t.Errorf("%q: exit %d\n%s%s", args, out.Code, out.Stdout, out.Stderr)
		}
		return out.Stderr
	}
	want("new", "run", "--image", "../image.tar", "sh", "-c", which)
	want("new", "resume")

	u.Write(".airlock.toml", "[sandbox]\nimage = '"+path+"'\n")
	wantText(t, want("host", "run", "sh", "-c", which), "ignored: sandbox.image")

	settings := u.Write(u.Home+"/.config/airlock/config.toml", "[sandbox]\nimage = '"+path+"'\n")
	want("host", "run", "--image", "none", "sh", "-c", which)
	u.Write(".airlock.toml", "[sandbox]\nisolation = 'gvisor'\n")
	wantText(t, want("new", "run", "sh", "-c", which), "gvisor")

	u.Write(settings, "[sandbox]\nimage = './image.tar'\n")
	wantText(t, u.Run("airlock", "run", "true").Stderr, "give its absolute path")
}

func TestImageCommands(t *testing.T) {
	t.Parallel()
	u, path, digest := withArchive(t)
	if got := u.Must("airlock", "image", "pull", path); got != digest+"\n" {
		t.Errorf("pull printed %q", got)
	}
	wantText(t, u.Must("airlock", "image", "ls"), digest[7:19], path)
	var listed struct{ Digest string }
	if err := json.Unmarshal([]byte(u.Must("airlock", "image", "ls", "--json")), &listed); err != nil || listed.Digest != digest {
		t.Errorf("%+v, %v", listed, err)
	}
	u.Must("airlock", "image", "rm", digest[7:19])
	for args, want := range map[string]string{
		"image rm " + path:              "names no single image",
		"run --image Bad:name true":     "names no image",
		"run --image ./absent.tar true": "no such file",
	} {
		if out := u.Run("airlock", strings.Fields(args)...); out.Code != 125 || !strings.Contains(out.Stderr, want) || !strings.Contains(out.Stderr, "hint: ") {
			t.Errorf("%s: %+v", args, out)
		}
	}
}

func TestAnImageCannotMoveRunsc(t *testing.T) {
	t.Parallel()
	u, path, _ := withArchive(t, ".airlock->/tmp")
	if out := u.Run("airlock", "run", "--isolation", "gvisor", "--image", path, "hello"); out.Code != 125 || !strings.Contains(out.Stderr, "a link lies on the way") {
		t.Errorf("%+v", out)
	}
}
