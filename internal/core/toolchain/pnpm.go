package toolchain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// hasPnpm reports whether pnpm is on PATH, or the project shows that it will be fetched.
func (p *Plan) hasPnpm(root string) bool {
	for _, entry := range p.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok && slices.ContainsFunc(filepath.SplitList(path), func(dir string) bool { return exists(dir, "pnpm") }) {
			return true
		}
	}
	return exists(root, "pnpm-lock.yaml")
}

// AddPnpmStore gives a project that may use pnpm a store of its own at the usual
// path, unless the user mounted something there. pnpm notes that path in
// node_modules and refuses to go on from another; left to itself, it would
// choose one in the project, which is a mount of its own.
func (c Cache) AddPnpmStore(plan *Plan, root, home string, mounted []string) ([]sandbox.File, error) {
	store := sandbox.Mount{Source: filepath.Join(c.dir, "pnpm"), Target: filepath.Join(home, ".local/share/pnpm/store"), Access: sandbox.Writable}
	if !plan.hasPnpm(root) || withinAny(store.Target, mounted) {
		return nil, nil
	}
	// pnpm itself may be installed around its store, where no folder can be made to mount on.
	if !exists(store.Target) && slices.ContainsFunc(plan.Mounts, func(m sandbox.Mount) bool { return fspath.Within(store.Target, m.Target) }) {
		return nil, nil
	}
	if err := c.prepare(store.Source); err != nil {
		return nil, fmt.Errorf("cannot keep the project's pnpm store: %w", err)
	}
	plan.Mounts = append(slices.DeleteFunc(plan.Mounts, func(m sandbox.Mount) bool { return m.Target == store.Target }), store)
	plan.Env = append(plan.Env, "pnpm_config_store_dir="+store.Target)
	// Up to version 10, pnpm reads only this file and npm's variables, of which npm complains.
	settings := filepath.Join(home, ".config/pnpm/rc")
	if withinAny(settings, mounted) {
		plan.Env = append(plan.Env, "npm_config_store_dir="+store.Target)
	}
	return []sandbox.File{{Path: settings, Mode: 0o644, Data: []byte("store-dir=" + store.Target + "\n")}}, nil
}
