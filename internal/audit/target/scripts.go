package target

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/base/archive"
)

// withScripts copies the scripts on this machine that a declaration's commands
// name, and returns the declaration pointing at the copies. Without them, an
// audit of "python3 ~/hook.py" would read nothing that runs.
func withScripts(declaration, project string) (string, []archive.Member) {
	declaration = strings.ReplaceAll(declaration, `\"$CLAUDE_PROJECT_DIR\"/`, "$CLAUDE_PROJECT_DIR/") // one word to a shell
	words := strings.FieldsFunc(declaration, func(r rune) bool { return strings.ContainsRune(" \t\n\"'\\;|&()<>", r) })
	places := strings.NewReplacer(
		"${HOME}", os.Getenv("HOME"), "$HOME", os.Getenv("HOME"), "${userHome}", os.Getenv("HOME"), "~/",
		os.Getenv("HOME")+"/",
		"${CLAUDE_PROJECT_DIR}", project, "$CLAUDE_PROJECT_DIR", project, "${workspaceFolder}", project,
	)
	slices.SortFunc(words, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var scripts []archive.Member
	var renames []string
	for _, word := range slices.Compact(words) {
		path := places.Replace(word)
		if !filepath.IsAbs(path) {
			path = filepath.Join(project, path)
		}
		if data := readScript(path); data != nil && len(scripts) < maxDeclaredScripts {
			name := fmt.Sprintf("%d/%s", len(scripts)+1, filepath.Base(path))
			scripts = append(scripts, archive.Member{Name: name, Mode: 0o755, Data: data})
			renames = append(renames, word, "${CLAUDE_PLUGIN_ROOT}/"+name)
		}
	}
	return strings.NewReplacer(renames...).Replace(declaration), scripts
}

// readScript returns a file that has the ending of a script, or nil.
func readScript(path string) []byte {
	language := recon.LanguageOf(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]recon.Language{
		recon.Shell, recon.Python, recon.JavaScript, recon.TypeScript, recon.Ruby, recon.PowerShell,
	}, language) {
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > recon.MaxFileSize {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return data
}
