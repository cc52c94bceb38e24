package target

import (
	"os"
	"path/filepath"
	"strings"
)

// Find returns the skills, plugins and packages at or below a folder, following
// links. With skillsFirst, a plugin that holds skills gives those in its place.
func Find(dir string, skillsFirst bool) []string {
	return find(dir, skillsFirst, 0, map[string]bool{})
}

func find(dir string, skillsFirst bool, depth int, seen map[string]bool) []string {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || seen[resolved] || depth > maxSearchDepth {
		return nil
	}
	seen[resolved] = true
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) {
		return []string{dir} // its audit will say so
	}
	isBundle := false
	for _, entry := range entries {
		switch strings.ToLower(entry.Name()) {
		case "skill.md":
			return []string{dir}
		case ".claude-plugin", ".codex-plugin", "package.json", "pyproject.toml", ".mcp.json",
			"gemini-extension.json", "plugin.json":
			isBundle = true
		}
	}
	var found []string
	for _, entry := range entries {
		mayBeFolder := entry.IsDir() || entry.Type()&os.ModeSymlink != 0
		if mayBeFolder && (skillsFirst || !isBundle) && entry.Name() != ".git" && entry.Name() != "node_modules" {
			found = append(found, find(filepath.Join(dir, entry.Name()), skillsFirst, depth+1, seen)...)
		}
	}
	if isBundle && len(found) == 0 {
		return []string{dir}
	}
	return found
}
