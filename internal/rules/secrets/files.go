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
)

// maxPeek holds a whole key or settings file.
const maxPeek = 64 << 10

// A rule marks files by name and, where names are shared with harmless files,
// by content.
type rule struct {
	names []string // exact, or with one * at either end
	holds func(text string) bool
}

var rules = []rule{
	{names: []string{".env", ".env.*", "*.env", ".dev.vars"}},                          // dotenv
	{names: []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.ppk"}},           // SSH
	{names: []string{"*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx", "master.key"}}, // key stores, and Rails
	{names: []string{".netrc", ".pypirc", ".git-credentials", ".pgpass", ".htpasswd"}}, // passwords by design
	{names: []string{"credentials", "credentials.json", ".credentials.json", "credentials.toml", "secrets.json", "secrets.yml", "secrets.yaml", "secrets.toml"}},
	{names: []string{"*.tfstate", "*.tfstate.backup"}}, // Terraform stores what it creates
	{names: []string{"*.pem", "*.key", "*.p8", "*.asc", "id_*", "service-account*", "serviceaccount*"}, holds: holdsPrivateKey},
	{names: []string{".npmrc", ".yarnrc.yml"}, holds: holdsRegistryLogin},
	{names: []string{".envrc", "*.tfvars", ".mcp.json", "auth.json", "settings.local.json"}, holds: holdsToken},
}

// samples end the names of files that only show the form.
var samples = []string{".example", ".sample", ".template", ".dist", ".defaults", ".pub"}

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
		case entry.Type().IsRegular() && looksSecret(file):
			name, _ := filepath.Rel(root, file)
			found = append(found, name)
		}
		return nil
	})
	return found
}

func looksSecret(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	for _, r := range rules {
		if slices.ContainsFunc(r.names, func(pattern string) bool { return fits(pattern, name) }) {
			return !slices.Contains(samples, path.Ext(name)) && (r.holds == nil || r.holds(peek(file)))
		}
	}
	return false
}

// fits is path.Match for the rules' patterns, quick enough for every file of a tree.
func fits(pattern, name string) bool {
	if suffix, ok := strings.CutPrefix(pattern, "*"); ok {
		return strings.HasSuffix(name, suffix)
	}
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		return strings.HasPrefix(name, prefix)
	}
	return name == pattern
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
	return string(data)
}

func holdsPrivateKey(text string) bool { return strings.Contains(text, "PRIVATE KEY") }

func holdsRegistryLogin(text string) bool {
	for line := range strings.Lines(strings.ToLower(text)) {
		named := strings.Contains(line, "authtoken") || strings.Contains(line, "_auth") || strings.Contains(line, "_password")
		if named && !strings.Contains(line, "${") { // which only names a variable
			return true
		}
	}
	return false
}
