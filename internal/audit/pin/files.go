package pin

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/replica"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
)

// byProducts come and go as a folder is used. They are not pinned, and a watched
// server does not get them.
var byProducts = [...]string{".git", "__pycache__", ".DS_Store"}

// A File is what is pinned of one file.
type File struct {
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
	Link       string `json:"link,omitempty"`
}

func fileOf(f *recon.File) File { return File{f.SHA256, f.Executable, escape(f.Link)} }

// escape keeps names apart that JSON would not, such as those that are not UTF-8.
func escape(name string) string {
	quoted := strconv.QuoteToASCII(name)
	return quoted[1 : len(quoted)-1]
}

func unescape(name string) string {
	plain, _ := strconv.Unquote(`"` + name + `"`)
	return cmp.Or(plain, name)
}

// key has a single file's own name, and not that of a link by which it was audited.
func (p *Pin) key(file *recon.File) string {
	if p.Single {
		return escape(filepath.Base(p.Path))
	}
	return escape(file.Path)
}

func below(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool { return layout.Within(name, dir) })
}

// Covered returns the files that a pin is about, without those below some folders.
func Covered(sbom *recon.SBOM, except []string) []*recon.File {
	return slices.DeleteFunc(slices.Clone(sbom.Files), func(f *recon.File) bool {
		return f.Packed || below(f.Path, except) || sbom.Remote && layout.Within(f.Path, target.ResultsFolder) ||
			slices.ContainsFunc(strings.Split(f.Path, "/"), func(part string) bool {
				return slices.Contains(byProducts[:], part)
			})
	})
}

// Holds reports whether a file of the artifact is pinned.
func (p *Pin) Holds(name string) bool {
	_, ok := p.Files[escape(name)]
	return ok
}

// A Change is a file that was added, changed or removed.
type Change struct{ Path, How string }

// Changes compares the artifact, except some folders of it, and the dependencies
// that it loaded, with the pin.
func (p *Pin) Changes(sbom *recon.SBOM, except []string) []Change {
	var changes []Change
	missing := maps.Clone(p.Files)
	for _, file := range Covered(sbom, except) {
		pinned, known := p.Files[p.key(file)]
		delete(missing, p.key(file))
		if !known {
			changes = append(changes, Change{file.Path, "added"})
		} else if pinned != fileOf(file) {
			changes = append(changes, Change{file.Path, "changed"})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		if name = unescape(name); !below(name, except) {
			changes = append(changes, Change{name, "removed"})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Packages)) {
		if digest, err := p.packageDigest(unescape(name)); err != nil {
			changes = append(changes, Change{unescape(name), "removed"})
		} else if digest != p.Packages[name] {
			changes = append(changes, Change{unescape(name), "changed"})
		}
	}
	return changes
}

// Stamp sums up the names, sizes and times of all that [Pin.Changes] would read.
// It is a cheap sign that nothing was edited, and no proof.
func (p *Pin) Stamp(except []string) [sha256.Size]byte {
	hash := sha256.New()
	note := func(name string) {
		if info, err := os.Lstat(name); err == nil {
			fmt.Fprintln(hash, name, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
	seen := 0
	_ = filepath.WalkDir(p.Path, func(name string, entry fs.DirEntry, err error) error { // what cannot be listed is missing from the sum
		switch seen++; {
		case seen > recon.MaxFiles:
			return fs.SkipAll
		case err != nil:
		case !entry.IsDir():
			note(name)
		case slices.Contains(byProducts[:], entry.Name()) && name != p.Path ||
			below(strings.TrimPrefix(name, p.Path+"/"), except):
			return fs.SkipDir
		}
		return nil
	})
	for _, name := range slices.Sorted(maps.Keys(p.Packages)) {
		note(unescape(name))
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// packageDigest reads a file that a sandbox has named, and so only a regular
// one, inside a node_modules above the artifact.
func (p *Pin) packageDigest(name string) (string, error) {
	folders := replica.PackagesAbove(p.Path)
	i := slices.IndexFunc(folders, func(dir string) bool { return layout.Within(name, dir) })
	if i < 0 {
		return "", fmt.Errorf("%q is in no node_modules above the artifact", name)
	}
	root, err := os.OpenRoot(folders[i])
	if err != nil {
		return "", err
	}
	defer root.Close()
	relative, _ := filepath.Rel(folders[i], name) // it lies within
	f, err := root.OpenFile(relative, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%q is not a regular file", name)
	}
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
