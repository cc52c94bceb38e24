package secrets

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// maxPeek holds a whole key or settings file.
const maxPeek = 64 << 10

// skipped folders hold other people's code, with its test keys.
var skipped = []string{"node_modules", ".git", ".venv", "venv", "site-packages", "__pycache__"}

// Files returns the files below root that look like secrets, as sorted relative
// paths. It follows no link, and passes over what it cannot read.
func Files(ctx context.Context, root string, except []string) []string {
	var found []string
	_ = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // the copy reports what is unreadable
		case entry.IsDir() && file != root && (slices.Contains(skipped, entry.Name()) || slices.Contains(except, file)):
			return filepath.SkipDir
		case entry.IsDir():
			return ctx.Err()
		case entry.Type().IsRegular():
			if name, _ := filepath.Rel(root, file); IsFile(name, func() string { return peek(file) }) {
				found = append(found, name)
			}
		}
		return nil
	})
	return found
}

// IsFile reports whether the file at a relative path in a project looks like a
// secret. It asks for the text only if the name leaves that open.
func IsFile(name string, text func() string) bool {
	row := sensitive.InProject(name)
	switch {
	case row == nil:
		return false
	case row.If == sensitive.PrivateKey:
		return strings.Contains(text(), "PRIVATE KEY")
	case row.If == sensitive.Password:
		settings := text()
		return Redact(settings, false) != settings
	}
	return true
}

// IsOwnFile is [IsFile] for the project's own files, outside the folders that [Files] skips.
func IsOwnFile(name string, text func() string) bool {
	return sensitive.InProject(name) != nil && IsFile(name, text) &&
		!slices.ContainsFunc(strings.Split(name, "/"), func(folder string) bool { return slices.Contains(skipped, folder) })
}

func peek(file string) string {
	f, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(f, maxPeek))
	return string(textfile.Clean(data))
}
