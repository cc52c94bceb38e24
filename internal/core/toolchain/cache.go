package toolchain

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// cachesDir holds one folder of package caches for each project.
const cachesDir = "package-caches/v1"

// redirects moves the caches that do not follow XDG into ~/.cache. Go's build
// cache, pip, uv, Poetry, Yarn 1, Deno and Corepack are there by themselves.
var redirects = []struct{ variable, usual, moved string }{
	{"GOMODCACHE", "go/pkg/mod", "go-mod"},
	{"npm_config_cache", ".npm", "npm"},
	{"CARGO_HOME", ".cargo/registry", "cargo"},
	{"YARN_GLOBAL_FOLDER", ".yarn/berry", "yarn-berry"},
	{"BUN_INSTALL_CACHE_DIR", ".bun/install/cache", "bun"},
	{"GRADLE_USER_HOME", ".gradle", "gradle"},
	{"PNPM_HOME", ".local/share/pnpm", "pnpm"},
}

// A Cache is one project's package caches. They last between runs, and no
// other project, nor the host, ever uses them.
type Cache struct{ dir string }

// CacheOf returns the caches of the project at root.
func CacheOf(state, root string) Cache {
	digest := sha256.Sum256([]byte(root))
	return Cache{filepath.Join(state, cachesDir, fmt.Sprintf("%x", digest[:16]))}
}

// Caches returns the caches of all projects.
func Caches(state string) []Cache {
	var caches []Cache
	for _, dir := range matches(state, []string{cachesDir + "/*"}) {
		caches = append(caches, Cache{dir})
	}
	return caches
}

// Dir returns the folder on the host. Its content is hostile.
func (c Cache) Dir() string { return c.dir }

// Used returns when a sandbox last got the caches.
func (c Cache) Used() time.Time {
	info, err := os.Stat(c.dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Mount returns what puts the caches at ~/.cache, and the variables that lead
// there. A tool keeps its usual place if the user mounted something at it.
func (c Cache) Mount(home string, mounted []string) (sandbox.Mount, []string, error) {
	// The sandbox gets an inner folder, so that it cannot forge the time of use.
	mount := sandbox.Mount{Source: filepath.Join(c.dir, "cache"), Target: filepath.Join(home, ".cache"), Access: sandbox.Writable}
	if err := c.prepare(mount.Source); err != nil {
		return mount, nil, fmt.Errorf("cannot keep the project's package caches: %w", err)
	}
	var env []string
	for _, r := range redirects {
		if !withinAny(filepath.Join(home, r.usual), mounted) {
			env = append(env, r.variable+"="+filepath.Join(mount.Target, r.moved))
		}
	}
	return mount, env, nil
}

func (c Cache) prepare(inner string) error {
	if err := os.MkdirAll(inner, 0o700); err != nil {
		return err
	}
	uid, gid := sandbox.Owner()
	if err := os.Lchown(inner, uid, gid); err != nil {
		return err
	}
	now := time.Now()
	return os.Chtimes(c.dir, now, now)
}
