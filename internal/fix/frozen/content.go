package frozen

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// unwanted lists the names that are never part of a frozen tree.
var unwanted = [...]string{
	".git", ".hg", ".svn", ".jj", // history may hold the checks, the fix or a secret
	"__pycache__", ".pytest_cache", // differ between two checkouts, and may be stale
	"*.checks.toml", "airlock-fix-*.patch", // what an earlier fix wrote
}

// leftOut returns the paths in the project that no sandbox may see.
func (t *Tree) leftOut(ctx context.Context) ([]string, error) {
	paths := []string{t.state}
	for _, hidden := range t.options.Hide {
		if absolute, err := filepath.Abs(hidden); err == nil && hidden != "" {
			paths = append(paths, absolute)
		}
	}
	err := filepath.WalkDir(t.Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == t.Root {
			return nil //nolint:nilerr // the copy reports what is unreadable
		}
		if path == t.state || IsUnwanted(entry.Name()) || t.isWithheld(path, entry) {
			if paths = append(paths, path); entry.IsDir() {
				return filepath.SkipDir
			}
		}
		return ctx.Err()
	})
	if err != nil || t.options.KeepSecrets {
		return paths, err
	}
	found := secrets.Files(ctx, t.Root, paths)
	for _, name := range found {
		paths = append(paths, filepath.Join(t.Root, name))
	}
	if len(found) > 0 {
		named := strings.Join(found[:min(len(found), maxNamed)], ", ")
		t.options.OnStep.Say(step.Note, "%s", hint.Text(hint.Wrap(
			fmt.Errorf("left out, since they look like secrets (%d): %s", len(found), named),
			"--keep-secrets leaves them in")))
	}
	return paths, nil
}

// IsUnwanted reports whether a file or folder of this name is left out of every tree.
func IsUnwanted(base string) bool {
	return slices.ContainsFunc(unwanted[:], func(pattern string) bool {
		ok, _ := filepath.Match(pattern, base) // the patterns are valid
		return ok
	})
}

func (t *Tree) isWithheld(path string, entry fs.DirEntry) bool {
	if !entry.Type().IsRegular() || len(t.options.Withhold) == 0 {
		return false
	}
	info, err := entry.Info()
	return err == nil && slices.ContainsFunc(t.options.Withhold, func(content []byte) bool {
		if len(content) == 0 || int64(len(content)) != info.Size() {
			return false
		}
		data, err := os.ReadFile(path)
		return err == nil && bytes.Equal(data, content)
	})
}

// digest covers what git would keep of each file, so that two checkouts agree
// whatever their path, times or umask. docs/formats/checks.md specifies it.
func digest(dir string) (string, error) {
	all := sha256.New()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		one := sha256.New()
		kind, err := copyContent(one, path, entry)
		fmt.Fprintf(all, "%s %x %s\x00", kind, one.Sum(nil), path[len(dir)+1:])
		return err
	})
	return fmt.Sprintf("sha256:%x", all.Sum(nil)), err
}

func copyContent(w io.Writer, path string, entry fs.DirEntry) (kind string, err error) {
	if entry.Type()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		fmt.Fprint(w, target)
		return "link", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if kind = "file"; info.Mode()&0o100 != 0 {
		kind = "exec"
	}
	_, err = io.Copy(w, file)
	return kind, err
}
