package gate

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/gate/bash"
)

// Place says where code would run.
type Place = bash.Place

// PlaceAt returns the place of a shell in dir. Its project is the repository
// around dir, or else dir itself.
func PlaceAt(dir, home string) Place {
	if !filepath.IsAbs(home) {
		home = ""
	}
	place := Place{Project: dir, Dir: dir, Home: home}
	for above := dir; above != filepath.Dir(above) && above != home &&
		above != os.TempDir(); above = filepath.Dir(above) {
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			place.Project = above
			break
		}
	}
	place.HasModule = modulesIn(dir, place.Project, filepath.Join(place.Project, "src"))
	return place
}

// modulesIn returns a test for the Python modules and packages in some folders.
// They are listed once, when code first imports what no policy names.
func modulesIn(dirs ...string) func(name string) bool {
	found := sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, dir := range dirs {
			entries, _ := os.ReadDir(dir) // a folder that cannot be read holds none
			for _, entry := range entries {
				if stem, isPython := strings.CutSuffix(entry.Name(), ".py"); isPython {
					names[stem] = true
				} else if entry.IsDir() {
					_, err := os.Stat(filepath.Join(dir, stem, "__init__.py"))
					names[stem] = names[stem] || err == nil
				}
			}
		}
		return names
	})
	return func(name string) bool { return found()[name] }
}
