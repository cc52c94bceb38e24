package frozen

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
)

// UpdateInstalled repeats the changes to some files of the tree at dir in the
// copies that pnpm and Yarn install of a "file:" dependency. Tests load those
// copies, and would otherwise never see a patch.
func UpdateInstalled(dir string, changed []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for installed, source := range installedCopies(root) {
		for _, name := range changed {
			if below, ok := strings.CutPrefix(name, source+"/"); ok {
				if err := mirror(root, name, path.Join(installed, below)); err != nil {
					return fmt.Errorf("cannot patch the installed copy of %q: %w", name, err)
				}
			}
		}
	}
	return nil
}

// installedCopies maps each such copy to its source, for the packages up to two folders down.
func installedCopies(root *os.Root) map[string]string {
	copies := map[string]string{}
	for _, pattern := range []string{"package.json", "*/package.json", "*/*/package.json"} {
		manifests, _ := fs.Glob(root.FS(), pattern) // the patterns are valid
		for _, name := range manifests {
			if strings.Contains(name, "node_modules/") {
				continue
			}
			var manifest struct{ Dependencies, DevDependencies map[string]string }
			_ = json.Unmarshal(readManifest(root.FS(), name), &manifest) // what does not parse was not installed
			needed := map[string]string{}
			maps.Copy(needed, manifest.Dependencies)
			maps.Copy(needed, manifest.DevDependencies)
			for dependency, version := range needed {
				folder, local := strings.CutPrefix(version, "file:")
				if !local {
					continue
				}
				source := path.Join(path.Dir(name), folder)
				for _, above := range []string{path.Dir(name), "."} { // a workspace's may be hoisted
					if installed := path.Join(above, "node_modules", dependency); isCopy(root, installed, source) {
						copies[installed] = source
						break
					}
				}
			}
		}
	}
	return copies
}

// isCopy is false for the link that npm makes.
func isCopy(root *os.Root, installed, source string) bool {
	there, err := root.Stat(installed)
	original, sourceErr := root.Stat(source)
	return err == nil && sourceErr == nil && original.IsDir() && !os.SameFile(there, original)
}

// mirror makes to what from is: a regular file, or nothing.
func mirror(root *os.Root, from, to string) error {
	if err := root.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) { // it may be a hard link
		return err
	}
	info, err := root.Stat(from)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // the patch removed it
	}
	data, err := root.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(root.MkdirAll(path.Dir(to), 0o755), root.WriteFile(to, data, info.Mode().Perm()))
}
