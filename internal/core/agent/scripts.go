package agent

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// carryScripts shows the scripts that hooks and status lines run, and names any
// other file of the host's in their commands. The settings must be the user's:
// a project may not choose what is shown.
func (d *draft) carryScripts(settings any, place string) {
	switch value := settings.(type) {
	case []any:
		for _, item := range value {
			d.carryScripts(item, place)
		}
	case document:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if command, ok := value[key].(string); ok && (key == "command" || key == "bash") {
				d.carryScriptsOf(slices.Concat(d.wordsOf(command), texts(value["args"])), place)
			} else if !strings.HasPrefix(key, "mcp") && key != "projects" && key != "model_providers" {
				d.carryScripts(value[key], place)
			}
		}
	}
}

func (d *draft) carryScriptsOf(words []string, place string) {
	for _, word := range words {
		file := filepath.Clean(d.expandHome(word))
		_, inProject := under(d.Project, file)
		switch {
		case !filepath.IsAbs(file) || inProject || isSystem(file) || !isRegular(file) || d.isBrought(file):
		case !isScript(file):
			d.leaveOut("the file "+d.short(file)+" (--mount shows it)", place)
		case holdsSecret(file):
			d.leaveOut("the script "+d.short(file)+" (a secret is written in it)", place)
		default:
			d.setup.Scripts = append(d.setup.Scripts, file)
		}
	}
}

// wordsOf returns the words of a shell command, with the host's variables filled in.
func (h host) wordsOf(command string) (words []string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return strings.Fields(command)
	}
	for node := range syntax.Preorder(script) {
		if call, ok := node.(*syntax.CallExpr); ok {
			for _, word := range call.Args {
				// What takes a command's output to know names no file.
				text, _ := expand.Literal(&expand.Config{Env: expand.FuncEnviron(h.getenv)}, word)
				words = append(words, text)
			}
		}
	}
	return words
}

// isBrought reports whether a file is copied in at the place that it has on the host.
func (d *draft) isBrought(file string) bool {
	return slices.ContainsFunc(d.setup.Bring, func(folder Folder) bool {
		holds := func(name string) bool { return fspath.Within(file, filepath.Join(folder.Target, name)) }
		return folder.Source == folder.Target && slices.ContainsFunc(folder.Only, holds)
	})
}

func (h host) expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(h.Home, rest)
	}
	return path
}

func isSystem(path string) bool {
	return slices.ContainsFunc([]string{"/usr", "/bin", "/sbin", "/lib", "/dev", "/proc"},
		func(dir string) bool { return fspath.Within(path, dir) })
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

var scriptEndings = []string{".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar"}

// isScript reports whether a file is code. A dot file is not: people keep their keys in those.
func isScript(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !strings.HasPrefix(filepath.Base(path), ".") &&
		(info.Mode()&0o111 != 0 || slices.Contains(scriptEndings, filepath.Ext(path)))
}

func holdsSecret(script string) bool {
	text, _ := textfile.Read(script, maxInstructions) // a larger file is a built program
	return !slices.Contains(text, 0) && secrets.InText(string(text))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
