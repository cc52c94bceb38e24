package toolchain

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	modzip "golang.org/x/mod/zip"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A check reports whether a file is what its name, below a download folder, promises.
type check func(name string, file *os.File) bool

// downloads lists the folders of a layer whose files can be verified without
// trusting the run. Indexes, unpacked packages and built code cannot.
var downloads = []struct {
	dir string
	// lock is the file of the real project that holds the digests, if any.
	lock     string
	newCheck func(lock []byte) check
}{
	{cacheVolume + "/npm/_cacache/content-v2/sha512", "", npmCheck},
	{cacheVolume + "/go-mod/cache/download", "go.sum", goCheck},
	{cacheVolume + "/cargo/registry/cache", "Cargo.lock", cargoCheck},
}

// KeepVerified hands later runs those downloads in a run's folder own that are
// proven by their digest. Lock files are read in the given folders of the real
// project. No sandbox may be using own.
func (c Cache) KeepVerified(own string, project ...string) error {
	root, err := os.OpenRoot(own)
	if err != nil {
		return err
	}
	defer root.Close()
	var kept []string
	for _, kind := range downloads {
		if !isRealFolder(root, kind.dir) {
			continue
		}
		var checks []check
		for _, dir := range slices.Compact(project) {
			checks = append(checks, kind.newCheck(readRegular(filepath.Join(dir, kind.lock), maxLockFile)))
			if kind.lock == "" {
				break
			}
		}
		_ = fs.WalkDir(root.FS(), kind.dir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || strings.Count(name, "/") > maxCacheDepth {
				return fs.SkipDir
			}
			if entry.Type().IsRegular() && verify(root, name, name[len(kind.dir)+1:], checks) {
				kept = append(kept, name)
			}
			return nil
		})
	}
	if len(kept) == 0 {
		return nil
	}
	const staging = "verified" // beside the volumes, where no sandbox reaches
	layer := filepath.Join(own, staging)
	err = workspace.Remove(layer)
	for i := 0; i < len(kept) && err == nil; i++ {
		err = copyContent(root, kept[i], path.Join(staging, kept[i]))
	}
	if err == nil {
		err = sandbox.Give(layer)
	}
	if err == nil {
		err = c.Accept(layer)
	}
	for i := 0; i < len(kept) && err == nil; i++ {
		_ = root.Remove(kept[i]) // in a read-only folder, the run keeps its own too
	}
	return errors.Join(err, workspace.Remove(layer))
}

// copyContent makes a new file, since the old one has the mode, attributes and
// other names that the run gave it.
func copyContent(root *os.Root, from, to string) error {
	source, err := root.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := root.MkdirAll(path.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// isRealFolder reports whether name is a folder that no link leads to.
func isRealFolder(root *os.Root, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if info, err := root.Lstat(name); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

func verify(root *os.Root, name, below string, checks []check) bool {
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() > modzip.MaxZipFile {
		return false
	}
	return slices.ContainsFunc(checks, func(fits check) bool {
		_, err := file.Seek(0, io.SeekStart)
		return err == nil && fits(below, file)
	})
}

func hasDigest(file io.Reader, h hash.Hash, want string) bool {
	if len(want) != 2*h.Size() {
		return false
	}
	_, err := io.Copy(h, file)
	return err == nil && hex.EncodeToString(h.Sum(nil)) == want
}

// npmCheck is for files that are named by their digest, which npm looks up by
// the one in a lock file or from the registry.
func npmCheck([]byte) check {
	return func(name string, file *os.File) bool {
		return hasDigest(file, sha512.New(), strings.ReplaceAll(name, "/", ""))
	}
}

func goCheck(lock []byte) check {
	type sum struct {
		module module.Version
		digest string
	}
	sums := make(map[string]sum) // by the file's name
	for line := range strings.Lines(string(lock)) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		version, isMod := strings.CutSuffix(fields[1], "/go.mod")
		dir, dirErr := module.EscapePath(fields[0])
		base, baseErr := module.EscapeVersion(version)
		if dirErr != nil || baseErr != nil {
			continue
		}
		kind := ".zip"
		if isMod {
			kind = ".mod"
		}
		sums[dir+"/@v/"+base+kind] = sum{module.Version{Path: fields[0], Version: version}, fields[2]}
	}
	return func(name string, file *os.File) bool {
		want, known := sums[name]
		if !known {
			return false
		}
		if path.Ext(name) == ".mod" {
			open := func(string) (io.ReadCloser, error) { return io.NopCloser(file), nil }
			got, err := dirhash.Hash1([]string{"go.mod"}, open)
			return err == nil && got == want.digest
		}
		if _, err := modzip.CheckZip(want.module, file.Name()); err != nil { // which bounds what it unpacks to
			return false
		}
		got, err := dirhash.HashZip(file.Name(), dirhash.Hash1)
		return err == nil && got == want.digest
	}
}

func cargoCheck(lock []byte) check {
	var locked struct {
		Package []struct{ Name, Version, Checksum string }
	}
	_ = textfile.UnmarshalTOML(lock, &locked) // what cannot be read proves nothing
	sums := make(map[string]string)
	for _, crate := range locked.Package {
		sums[crate.Name+"-"+crate.Version+".crate"] = crate.Checksum
	}
	return func(name string, file *os.File) bool {
		_, base, _ := strings.Cut(name, "/") // after the registry's folder
		return hasDigest(file, sha256.New(), sums[base])
	}
}
