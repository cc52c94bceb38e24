package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/core/image/imagetest"
)

// contents lists a folder as imagetest.Layer's entries.
func contents(t testing.TB, dir string) string {
	t.Helper()
	var all []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil || path == dir:
		case entry.IsDir():
			all = append(all, name+"/")
		case entry.Type() == fs.ModeSymlink:
			target, _ := os.Readlink(path)
			all = append(all, name+"->"+target)
		case entry.Type().IsRegular():
			content, _ := os.ReadFile(path)
			all = append(all, fmt.Sprintf("%s=%s", name, content))
		default:
			all = append(all, name+" is special")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(all, " ")
}

// unpackBeside unpacks next to a sentinel, and fails if anything out there changes.
func unpackBeside(t *testing.T, adjust func(*tree), layers func(outside string) [][]byte) (dir string, err error) {
	t.Helper()
	outside := t.TempDir()
	dir = filepath.Join(outside, "root")
	if err := os.WriteFile(outside+"/sentinel", []byte("whole"), 0o600); err != nil || os.Mkdir(dir, 0o755) != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	files := newTree(root)
	adjust(files)
	for _, layer := range layers(outside) {
		if err = files.apply(bytes.NewReader(layer)); err != nil {
			break
		}
	}
	names, _ := os.ReadDir(outside)
	content, _ := os.ReadFile(outside + "/sentinel")
	info, _ := os.Stat(outside + "/sentinel")
	if len(names) != 2 || string(content) != "whole" || info.Mode() != 0o600 || info.Sys().(*syscall.Stat_t).Nlink != 1 {
		t.Errorf("outside the root: %v, and the sentinel is %q", names, content)
	}
	return dir, err
}

// unpackText takes layers with " | " between them. OUT stands for the folder above the root.
func unpackText(t *testing.T, text string) (string, error) {
	t.Helper()
	return unpackBeside(t, func(*tree) {}, func(outside string) (layers [][]byte) {
		for layer := range strings.SplitSeq(strings.ReplaceAll(text, "OUT", outside), " | ") {
			layers = append(layers, imagetest.Layer(strings.Fields(layer)...))
		}
		return layers
	})
}

func TestLayersAndWhiteouts(t *testing.T) {
	for layers, want := range map[string]string{
		"./ /a=1 ./b/c=2 | a=3":                          "a=3 b/ b/c=2",
		"a=1 b/c=2 d=3 | .wh.a .wh.b .wh.absent x/.wh.y": "d=3",
		"d/old=1 | d/ d/.wh..wh..opq d/new=2":            "d/ d/new=2",
		"d/s/old=1 | d/s/new=2 d/.wh..wh..opq":           "d/ d/s/ d/s/new=2",
		"d/old=1 | d/new=2 .wh.d":                        "d/ d/new=2",
		"d/old=1 | .wh.d d/new=2":                        "d/ d/new=2",
		"a=1 | a=2 .wh.a":                                "a=2",
		"a=1 | .wh..wh..opq b=2":                         "b=2",
		"a=1 | .wh.a | a=3":                              "a=3",
		"d/f=1 | d/":                                     "d/ d/f=1",
		"d/f=1 | d=2":                                    "d=2",
		"d=1 | d/ d/f=2":                                 "d/ d/f=2",
		"a=1 b=>a | a=2":                                 "a=2 b=1",
		"a=1 l->a | l=2":                                 "a=1 l=2",
		"d/f=1 l->d | .wh.l":                             "d/ d/f=1",
		"d/f=1 l->d | l/ l/.wh..wh..opq":                 "d/ d/f=1 l/",
		"usr/lib/ lib->usr/lib | lib/f=1 g=>lib/f":       "g=1 lib->usr/lib usr/ usr/lib/ usr/lib/f=1",
		"run/old=1 v/r->/run | v/r/f=1 v/r/.wh.old":      "run/ run/f=1 v/ v/r->/run",
		"a/b/ l->a/b m->l/../c m/f=1":                    "a/ a/b/ a/c/ a/c/f=1 l->a/b m->l/../c",
		"a/ b/ l->a l/f=1 l->b l/g=2":                    "a/ a/f=1 b/ b/g=2 l->b",
		".wh..wh.plnk/ .wh..wh.plnk/1=x a=1":             "a=1",
		"up->../../.. up/sentinel=1":                     "sentinel=1 up->../../..",
	} {
		dir, err := unpackText(t, layers)
		if got := contents(t, dir); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", layers, got, err, want)
		}
	}
}

func TestNoEntryLeadsOutOfTheRoot(t *testing.T) {
	for layers, wantErr := range map[string]string{
		"../sentinel=x":                       "leads out",
		"a/../../sentinel=x":                  "leads out",
		"/../new=x":                           "leads out",
		"../.wh.sentinel":                     "leads out",
		"h=>../sentinel":                      "leads out",
		".wh...":                              "names no file",
		"d/.wh..":                             "names no file",
		"h=>OUT/sentinel":                     "no such file",
		"l->OUT h=>l/sentinel":                "no such file",
		"a->b b->a a/f=x":                     "too many levels",
		"f=1 f/g=2":                           "not a directory",
		strings.Repeat("d/", 200) + "f":       "nested more than",
		"\x1b[2J/" + strings.Repeat("n", 300): `"\x1b[2J/`,
		"OUT/sentinel=x":                      "",
		"l->OUT l/sentinel=x l/new=x":         "",
		"l->.. | l/sentinel=x":                "",
		"l->OUT/sentinel | l=x":               "",
		"l->OUT/sentinel h=>l h*=x":           "",
		"l->OUT | l/.wh.sentinel":             "",
		"l->.. | l/.wh..wh..opq":              "",
		"d/f=1 | d->OUT d/sentinel=x":         "",
	} {
		_, err := unpackText(t, layers)
		if (err == nil) != (wantErr == "") || err != nil && (!strings.Contains(err.Error(), wantErr) || strings.Contains(err.Error(), "\x1b")) {
			t.Errorf("%.60q: got %v, want %q", layers, err, wantErr)
		}
	}
}

func TestFilesAreReadableAndHoldNoPrivilege(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	var special bytes.Buffer
	archive := tar.NewWriter(&special)
	for name, kind := range map[string]byte{"char": tar.TypeChar, "block": tar.TypeBlock, "fifo": tar.TypeFifo} {
		if err := archive.WriteHeader(&tar.Header{Name: name, Typeflag: kind, Mode: 0o666}); err != nil {
			t.Fatal(err)
		}
	}
	archive.Close()
	dir, err := unpackBeside(t, func(*tree) {}, func(string) [][]byte {
		return [][]byte{imagetest.Layer("closed/", "closed/private=1", "implied/setuid*=2"), special.Bytes()}
	})
	if got := contents(t, dir); err != nil || got != "closed/ closed/private=1 implied/ implied/setuid=2" {
		t.Fatalf("got %s, %v", got, err)
	}
	for name, want := range map[string]fs.FileMode{"closed": fs.ModeDir | 0o755, "implied": fs.ModeDir | 0o755, "closed/private": 0o644, "implied/setuid": 0o755} {
		info, _ := os.Stat(filepath.Join(dir, name))
		if info.Mode() != want || !info.IsDir() && !info.ModTime().Equal(imagetest.Modified) {
			t.Errorf("%s: %v at %v, want %v", name, info.Mode(), info.ModTime(), want)
		}
	}
}

func TestLimitsSpanTheLayers(t *testing.T) {
	layer := imagetest.Layer("a="+strings.Repeat("x", 4000), "b", "c")
	for name, adjust := range map[string]func(*tree){
		"entries": func(t *tree) { t.entries = 5 },
		"stream":  func(t *tree) { t.stream = int64(len(layer)) + 100 },
		"disk":    func(t *tree) { t.disk = 7999 },
	} {
		for count, wantErr := range map[int]bool{1: false, 2: true} {
			_, err := unpackBeside(t, adjust, func(string) [][]byte { return [][]byte{layer, layer}[:count] })
			if (err != nil) != wantErr || wantErr && !strings.Contains(err.Error(), "more than") {
				t.Errorf("the limit on %s, with %d layers: %v", name, count, err)
			}
		}
	}
}

func FuzzLayers(f *testing.F) {
	f.Add(imagetest.Layer("d/f=1", "l->..", "h=>d/f"), imagetest.Layer("l/sentinel=x", "d/.wh..wh..opq", ".wh.h"))
	f.Fuzz(func(t *testing.T, lower, upper []byte) {
		_, _ = unpackBeside(t, func(t *tree) { t.disk = 1 << 20 }, func(string) [][]byte { return [][]byte{lower, upper} })
	})
}
