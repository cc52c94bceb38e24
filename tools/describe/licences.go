package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// writeLicences gathers the notices that must travel with the linked modules.
func writeLicences(path string, programs []program) error {
	var modules []string
	for _, p := range programs {
		for _, module := range p.build.Deps {
			modules = append(modules, module.Path)
		}
	}
	slices.Sort(modules)
	listing, err := exec.Command("go",
		append([]string{"list", "-m", "-f", "{{.Path}} {{.Dir}}"}, slices.Compact(modules)...)...).Output()
	if err != nil {
		return fmt.Errorf("go list -m: %w", err)
	}
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}

	var text bytes.Buffer
	for line := range strings.Lines("Go " + string(goRoot) + string(listing)) {
		name, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		fmt.Fprintf(&text, "==== %s ====\n\n", name)
		entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
			return entry.IsDir() || !isNotice(entry.Name())
		})
		if len(entries) == 0 {
			text.WriteString("The module carries no licence file.\n\n")
		}
		for _, entry := range entries {
			notice, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return err
			}
			fmt.Fprintf(&text, "%s\n", notice)
		}
	}
	return writeFile(path, text.Bytes())
}

func isNotice(name string) bool {
	return slices.ContainsFunc([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE"}, func(prefix string) bool {
		return strings.HasPrefix(strings.ToUpper(name), prefix)
	})
}
