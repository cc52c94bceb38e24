package toolchain

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"
)

func TestOnlyDownloadsThatTheProjectVouchesForAreKept(t *testing.T) {
	zipped := func(version, text string) (archive, sum string) {
		var out strings.Builder
		name, w := "a.invalid/M@"+version+"/m.go", zip.NewWriter(&out)
		file, _ := w.Create(name)
		fmt.Fprint(file, text)
		w.Close()
		return out.String(), sumOf(name, text)
	}
	good, goodSum := zipped("v1.0.0", "package m")
	_, promised := zipped("v1.1.0", "package m")
	changed, _ := zipped("v1.1.0", "package poison")
	unlisted, _ := zipped("v1.2.0", "package m")
	var crates string
	for _, name := range []string{"good", "changed", "twice", "link"} {
		crates += fmt.Sprintf("[[package]]\nname = %q\nversion = '1.0.0'\nchecksum = '%x'\n", name, sha256.Sum256([]byte(name)))
	}
	const goDir, cargoDir = "cache/go-mod/cache/download/a.invalid/!m/@v/", "cache/cargo/registry/cache/index/"
	dir := t.TempDir()
	write(t, dir, map[string]string{
		"p/Cargo.lock": crates,
		"p/go.sum": "a.invalid/M v1.0.0 " + goodSum + "\r\na.invalid/M v1.1.0 " + promised + "\n" +
			"a.invalid/M v1.0.0/go.mod " + sumOf("go.mod", "module") +
			"\na.invalid/M v1.1.0/go.mod " + sumOf("go.mod", "module"),
		"own/" + goDir + "v1.0.0.zip": good, "own/" + goDir + "v1.0.0.mod": "module",
		"own/" + goDir + "v1.0.0.ziphash": goodSum,
		"own/" + goDir + "v1.1.0.zip":     changed, "own/" + goDir + "v1.1.0.mod": "poison",
		"own/" + goDir + "v1.2.0.zip":          unlisted,
		"own/" + cargoDir + "good-1.0.0.crate": "good", "own/" + cargoDir + "changed-1.0.0.crate": "good",
		"own/" + cargoDir + "twice-1.0.0.crate": "twice", "own/" + cargoDir + "target": "link",
	})
	own := dir + "/own/"
	if err := errors.Join(
		os.Link(own+cargoDir+"twice-1.0.0.crate", own+"cache/handle"), os.Symlink("target", own+cargoDir+"link-1.0.0.crate"),
	); err != nil {
		t.Fatal(err)
	}

	cache := CacheOf(dir+"/state", dir+"/p")
	if err := cache.KeepVerified(own, dir+"/p"); err != nil {
		t.Fatal(err)
	}
	write(t, own, map[string]string{"cache/handle": "changed by a resume"})
	if twice := readRegular(filepath.Join(cache.layers()[0], cargoDir, "twice-1.0.0.crate"), 100); string(twice) != "twice" {
		t.Errorf("a kept file holds %q", twice)
	}
	var kept []string
	_ = filepath.WalkDir(cache.Dir(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			kept = append(kept, entry.Name())
		}
		return err
	})
	if want := []string{"good-1.0.0.crate", "twice-1.0.0.crate", "v1.0.0.mod", "v1.0.0.zip"}; !slices.Equal(kept, want) {
		t.Errorf("kept %q, want %q", kept, want)
	}
}

func sumOf(name, text string) string {
	open := func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	sum, _ := dirhash.Hash1([]string{name}, open)
	return sum
}
