package kit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// download fetches the distribution's current kernel into dir, and returns the
// packages' paths. Apt checks them against its signed lists, and needs no root.
func download(ctx context.Context, dir string, say func(string)) ([]string, error) {
	const cure = "run sudo apt-get update, or name a kernel's package with --from"
	names := kernelPackages(ctx)
	if len(names) == 0 {
		return nil, hint.Wrap(errors.New("apt knows no kernel package"), cure)
	}
	for _, name := range names {
		say("downloading " + name)
		cmd := exec.CommandContext(ctx, "apt-get", "download", "-qq", "--", name)
		cmd.Dir = dir
		if err := consume(cmd, func(io.Reader) error { return nil }); err != nil {
			return nil, hint.Wrap(fmt.Errorf("cannot download %s: %w", name, err), cure)
		}
	}
	var paths []string
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths, err
}

// kernelPackages follows a meta-package, Debian's or Ubuntu's, to the packages
// that have a version in their names.
func kernelPackages(ctx context.Context) []string {
	for _, meta := range []string{"linux-image-" + runtime.GOARCH, "linux-image-virtual"} {
		var found []string
		next := []string{meta}
		for hop := 0; hop < maxHops && len(next) > 0; hop++ {
			var listing []byte
			_ = consume(exec.CommandContext(ctx, "apt-cache",
				append([]string{"depends", "--"}, next...)...), func(out io.Reader) (err error) {
				listing, err = readAll(out)
				return err
			}) // an unknown package has no dependencies
			next = slices.DeleteFunc(kernelDependencies(string(listing)), func(name string) bool {
				return slices.Contains(found, name)
			})
			found = append(found, next...)
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// kernelDependencies reads the output of apt-cache depends.
func kernelDependencies(listing string) []string {
	var names []string
	for line := range strings.Lines(listing) {
		name, _ := strings.CutPrefix(strings.TrimSpace(line), "Depends: ")
		for _, prefix := range []string{"linux-image-", "linux-binary-", "linux-modules-"} {
			rest, ok := strings.CutPrefix(name, prefix)
			if ok && strings.HasPrefix(line, "  Depends: ") && rest != "" && '0' <= rest[0] && rest[0] <= '9' &&
				!slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
