package run

import (
	"path/filepath"

	"github.com/airlock/airlock/internal/core/toolchain"
)

// cachesDir, in a run's folder, holds what the run wrote to the package caches.
const cachesDir = "caches"

func (r *Run) ownCaches() string { return filepath.Join(r.folder, cachesDir) }

func (r *Run) projectCaches() toolchain.Cache {
	return toolchain.CacheOf(filepath.Dir(filepath.Dir(r.folder)), r.Project)
}

// HasCaches reports whether the run wrote anything to the package caches that
// later runs will get only if it is applied.
func (r *Run) HasCaches() bool { return toolchain.HasCaches(r.ownCaches()) }

// acceptCaches hands what the run wrote to the package caches to the project's
// later runs. It is for a run whose work was accepted. The caller holds its lock.
func (r *Run) acceptCaches() error { return r.projectCaches().Accept(r.ownCaches()) }

// withdrawCaches is for a run whose work was taken back. Its part of the
// project's caches cannot be told from the rest, so all go.
func (r *Run) withdrawCaches() error { return r.projectCaches().Withdraw() }

// keepDownloads hands later runs the packages that are proven by their digest.
func (s *session) keepDownloads() {
	if err := s.run.projectCaches().KeepVerified(s.run.ownCaches(), s.Root, s.Dir); err != nil {
		s.note("later runs will download this one's packages again: %v", err)
	}
}
