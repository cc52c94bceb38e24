package fspath

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		path, dir string
		want      bool
	}{
		{"/a", "/a", true}, {"/a/b/c", "/a", true}, {"/a", "/", true}, {"/", "/", true}, {"a/b", "a", true}, {"a/b", "a/", true},
		{"/ab", "/a", false}, {"/a", "/a/b", false}, {"/", "/a", false}, {"a", "/", false}, {"a", "", false}, {"", "/", false},
	} {
		if got := Within(c.path, c.dir); got != c.want {
			t.Errorf("Within(%q, %q) = %v", c.path, c.dir, got)
		}
	}
}

func TestResolved(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err, os.Symlink(".", dir+"/here"), os.Symlink("gone", dir+"/broken"), os.Symlink("loop", dir+"/loop")); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"/here/here": "", "/here/gone": "/here/gone", "/broken": "/broken", "/loop": "/loop"} {
		if got := Resolved(dir + name); got != dir+want {
			t.Errorf("%s gave %s, want %s", name, got, dir+want)
		}
	}
}
