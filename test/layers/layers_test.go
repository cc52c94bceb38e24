// Package layers_test holds the import lines of docs/architecture.md.
package layers_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/airlock/airlock/"

// features are what Airlock does. None imports another, but task and report join them.
var features = []string{"internal/run", "internal/gate", "internal/audit", "internal/fix", "internal/broker"}

// layers lists the folders of internal from the bottom up. A package imports
// only from its own layer and those below.
var layers = [][]string{
	{"internal/base"},
	{"internal/rules"},
	{"internal/core", "internal/testenv"},
	features,
	{"internal/task", "internal/report"},
	{"internal/front"},
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(dirs []string) bool { return under(pkg, dirs...) != "" })
}

func under(path string, dirs ...string) string {
	for _, dir := range dirs {
		if path == dir || strings.HasPrefix(path, dir+"/") {
			return dir
		}
	}
	return ""
}

// dependencies maps each of the module's packages to all that it links.
func dependencies(t *testing.T) map[string][]string {
	t.Helper()
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...")
	cmd.Env = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=0")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		fields := strings.Fields(line)
		all[fields[0]] = fields[1:]
	}
	return all
}

func TestImportLines(t *testing.T) {
	all := dependencies(t)
	for _, line := range []struct {
		why, from string
		never     []string
	}{
		{"their initialisation would slow every start", "cmd/airlock", []string{
			"github.com/nats-io/nats-server", "google.golang.org/protobuf", "github.com/google/cel-go", "cel.dev",
			"github.com/tetratelabs/wazero", "github.com/alecthomas/chroma/v2", "internal/broker", "testing",
		}},
		{"the broker builds no sandboxes", "cmd/airlock-broker", []string{"internal/front/cli", "internal/core/sandbox/inside/guest"}},
		{"the guest must be initialised before the rest of the program", "internal/core/sandbox/inside/guest", []string{"os", "fmt", "net"}},
	} {
		if len(all[line.from]) == 0 {
			t.Errorf("%s was not found", line.from)
		}
		for _, dep := range all[line.from] {
			if under(dep, line.never...) != "" {
				t.Errorf("%s links %s: %s", line.from, dep, line.why)
			}
		}
	}

	for pkg, deps := range all {
		if under(pkg, "internal") == "" {
			continue
		}
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, dep := range deps {
			own, other := under(pkg, features...), under(dep, features...)
			if layerOf(dep) > layerOf(pkg) || own != "" && other != "" && own != other {
				t.Errorf("%s links %s, which is above or beside it", pkg, dep)
			}
		}
	}
}
