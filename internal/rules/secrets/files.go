package secrets

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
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

// IsOwn reports whether a file lies outside the folders that [Files] skips.
func IsOwn(name string) bool {
	for folder := range strings.SplitSeq(name, "/") {
		if slices.Contains(skipped, folder) {
			return false
		}
	}
	return true
}

// unlikely are the extensions of source code and of what is no text, and
// settingsWords are in the names of source files that hold settings all the same.
var (
	unlikely = strings.Fields(`.a .c .cc .class .cpp .cs .css .d .dart .gif .go .gz .h .hpp .html .ico .java .jpg .js .jsx .kt .lock .map
		.mjs .cjs .o .php .png .py .pyc .rb .rlib .rmeta .rs .s .scss .so .sum .svg .swift .ts .tsx .vue .wasm .webp .woff .woff2`)
	settingsWords = []string{"config", "setting", "secret", "cred", "env", "key", "token", "local"}
)

// MayHold reports whether a project's file is worth a look by [Holds], whatever the table says of its name.
func MayHold(name string, size int64) bool {
	base := strings.ToLower(path.Base(name))
	return size > 0 && size <= maxPeek && (!slices.Contains(unlikely, path.Ext(base)) ||
		slices.ContainsFunc(settingsWords, func(word string) bool { return strings.Contains(base, word) })) &&
		IsOwn(name) && !sensitive.IsSample(name)
}

// Holds reports whether the text of a file with an ordinary name has a secret.
func Holds(text string) bool {
	return !strings.Contains(text, "\x00") && (InText(text) || isEnvironment(text))
}

// isEnvironment reports whether a text is in the form of a .env file, and sets a secret.
func isEnvironment(text string) (secret bool) {
	for line := range strings.Lines(text) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "export ")
		name, value, found := strings.Cut(line, "=")
		if name = strings.TrimSpace(name); found && wordLength(name) == len(name) && name == strings.ToUpper(name) {
			secret = secret || isSecret(name, strings.Trim(value, `"' `), false)
		} else if line != "" && line[0] != '#' {
			return false
		}
	}
	return secret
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
