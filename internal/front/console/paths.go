package console

import (
	"os"
	"strings"
)

// expandHome does for a path that was typed into a page what a shell would have done.
func expandHome(path string) string {
	if home := os.Getenv("HOME"); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
