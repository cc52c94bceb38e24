package toolchain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A volume is a folder of a layer that has a mount of its own.
const (
	cacheVolume = "cache" // ~/.cache
	pnpmVolume  = "pnpm"
	mavenVolume = "maven"
)

var volumes = []string{cacheVolume, pnpmVolume, mavenVolume}

// redirects moves the caches that do not follow XDG into ~/.cache. Go's build
// cache, pip, uv, Poetry, Yarn 1, Deno and Corepack are there by themselves.
var redirects = []struct {
	variable, usual, moved string
	// settings is the folder whose other files the variable moves too.
	settings string
}{
	{"GOMODCACHE", "go/pkg/mod", "go-mod", ""},
	{"npm_config_cache", ".npm", "npm", ""},
	{"CARGO_HOME", ".cargo/registry", "cargo", ".cargo"},
	{"YARN_GLOBAL_FOLDER", ".yarn/berry", "yarn-berry", ""},
	{"BUN_INSTALL_CACHE_DIR", ".bun/install/cache", "bun", ""},
	{"GRADLE_USER_HOME", ".gradle", "gradle", ".gradle"},
	{"MAVEN_USER_HOME", ".m2/wrapper", "maven-wrapper", ""},
	{"PNPM_HOME", ".local/share/pnpm", "pnpm", ""},
}

// AddTo adds the caches to the plan for the project at root, and returns the
// files that lead tools there. A tool keeps its usual place if the user mounted
// something at it.
func (s *Stack) AddTo(plan *Plan, root, home string, users []sandbox.Mount) (files []sandbox.File, err error) {
	var mounted []string
	for _, mount := range users {
		mounted = append(mounted, mount.Target)
	}
	cache := filepath.Join(home, ".cache")
	targets := map[string]string{cacheVolume: cache}
	for _, r := range redirects {
		if withinAny(filepath.Join(home, r.usual), mounted) {
			continue
		}
		plan.Env = append(plan.Env, r.variable+"="+filepath.Join(cache, r.moved))
		for _, mount := range users { // such as a mirror's address in ~/.gradle/init.gradle
			name, below := strings.CutPrefix(mount.Target, filepath.Join(home, r.settings)+"/")
			if below && r.settings != "" {
				mount.Target = filepath.Join(cache, r.moved, name)
				plan.Mounts = append(plan.Mounts, mount)
			}
		}
	}
	// Maven has no variable for this, beside those that users set for themselves.
	repository := filepath.Join(home, ".m2/repository")
	if plan.mayUse(root, "mvn", "pom.xml") && plan.hasRoom(repository, mounted) {
		targets[mavenVolume] = repository
	}
	// pnpm notes this path in node_modules and refuses to go on from another. Left
	// to itself, it would choose one in the project, which is a mount of its own.
	store := filepath.Join(home, ".local/share/pnpm/store")
	if plan.mayUse(root, "pnpm", "pnpm-lock.yaml") && plan.hasRoom(store, mounted) {
		targets[pnpmVolume] = store
		plan.Env = append(plan.Env, "pnpm_config_store_dir="+store)
		// Up to version 10, pnpm reads only this file and npm's variables, of which npm complains.
		settings := filepath.Join(home, ".config/pnpm/rc")
		if withinAny(settings, mounted) {
			plan.Env = append(plan.Env, "npm_config_store_dir="+store)
		}
		files = append(files, sandbox.File{Path: settings, Mode: 0o644, Data: []byte("store-dir=" + store + "\n")})
	}
	for _, volume := range volumes {
		if target, wanted := targets[volume]; wanted {
			mount, err := s.mount(volume, target)
			if err != nil {
				return nil, fmt.Errorf("cannot keep the run's package caches: %w", err)
			}
			plan.Mounts = append(slices.DeleteFunc(plan.Mounts, at(target)), mount)
		}
	}
	return files, nil
}

func (s *Stack) mount(volume, target string) (sandbox.Mount, error) {
	mount := sandbox.Mount{Source: filepath.Join(s.own, volume), Target: target, Access: sandbox.Writable}
	for _, layer := range slices.Backward(s.layers) {
		if exists(layer, volume) {
			mount.Lower = append(mount.Lower, filepath.Join(layer, volume))
		}
	}
	if len(mount.Lower) == 0 {
		return mount, makeForSandbox(mount.Source)
	}
	work := mount.Source + wire.WorkSuffix
	return mount, errors.Join(makeForSandbox(mount.Source), workspace.Remove(work), makeForSandbox(work))
}

func makeForSandbox(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	uid, gid := sandbox.Owner()
	return os.Lchown(dir, uid, gid)
}

// mayUse reports whether a program is on PATH, or a file of the project shows
// that it will be fetched.
func (p *Plan) mayUse(root, program, file string) bool {
	for _, entry := range p.Env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok && lookPath(program, filepath.SplitList(path)) != "" {
			return true
		}
	}
	return exists(root, file)
}

// hasRoom reports whether a store can be mounted. Its tool may be installed
// around it, where no folder can be made to mount on.
func (p *Plan) hasRoom(store string, mounted []string) bool {
	holds := func(m sandbox.Mount) bool { return fspath.Within(store, m.Target) }
	return !withinAny(store, mounted) && (exists(store) || !slices.ContainsFunc(p.Mounts, holds))
}
