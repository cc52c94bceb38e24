package checks

import (
	"io/fs"
	"path"
	"strings"
	"testing"
	"unicode/utf8"
)

// matchSlowly tries every way to spread the names over the parts.
func matchSlowly(parts, names []string) bool {
	switch {
	case len(parts) == 0 || len(names) == 0:
		return len(parts)+len(names) == 0
	case parts[0] == "**":
		return len(parts) == 1 || matchSlowly(parts[1:], names) || matchSlowly(parts, names[1:])
	}
	fits, _ := path.Match(parts[0], names[0])
	return fits && matchSlowly(parts[1:], names[1:])
}

func FuzzGlobs(f *testing.F) {
	for _, seed := range [][2]string{{"src/**", "src"}, {"**/a/**/*.go", "a/a/b.go"}, {"./a?/", "ab/c"}, {"src", "src/a"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, glob, name string) {
		if (Globs{glob}).Check() != nil || !fs.ValidPath(name) || strings.Count(glob+name, "/") > 16 {
			return
		}
		if strings.Contains(glob, "[") || strings.Contains(glob, "***") || !utf8.ValidString(glob) {
			return // where package path has its own ideas
		}
		below := strings.HasPrefix(name, path.Clean(glob)+"/") && !strings.HasSuffix(glob, "/")
		if want := below || matchSlowly(globParts(glob), strings.Split(name, "/")); (Globs{glob}).Match(name) != want {
			t.Errorf("%q on %q is not %v", glob, name, want)
		}
	})
}
