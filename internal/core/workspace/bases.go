package workspace

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
)

// sweepBase removes the layers of one project that no run stands on, but for
// the newest stack if that is to be kept. The caller holds the folder. It
// returns the bytes of the newest stack that no run uses, and whether any does.
func sweepBase(slot string, keepNewest bool) (idle int64, used bool) {
	entries, _ := os.ReadDir(slot) // or else nothing is freed
	needed := map[string]bool{}
	for _, entry := range entries {
		id, isList := strings.CutSuffix(entry.Name(), ".users")
		if !isList || !hasUsers(filepath.Join(slot, entry.Name())) {
			continue
		}
		stack, err := readLayer(slot, id)
		if err != nil {
			return 0, true // what it stands on cannot be told
		}
		for _, id := range stack.Stack {
			needed[id], used = true, true
		}
	}
	newest, _ := os.Readlink(filepath.Join(slot, topLink))
	if stack, err := readLayer(slot, newest); err == nil && keepNewest {
		for i, id := range stack.Stack {
			if !needed[id] {
				needed[id], idle = true, idle+stack.Bytes[i]
			}
		}
	}
	if !needed[newest] {
		_ = os.Remove(filepath.Join(slot, topLink))
	}
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "."); id != topLink && id != "" && !needed[id] {
			needed[id] = removeLayer(slot, id) == nil // once is enough
		}
	}
	return idle, used
}

// hasUsers reports whether a link in a folder still leads to a workspace, and removes those that do not.
func hasUsers(dir string) (found bool) {
	links, err := os.ReadDir(dir)
	for _, link := range links {
		path := filepath.Join(dir, link.Name())
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return true
		}
		_ = os.Remove(path)
	}
	return err != nil
}

func removeLayer(slot, id string) (err error) {
	for _, suffix := range []string{".json", ".manifest", ".users", ""} {
		err = errors.Join(err, Remove(filepath.Join(slot, id+suffix)))
	}
	return err
}

// SweepBases frees the layers that no run stands on. The newest of each project
// stay for its next run, unless they have been unused for longer than keep, or
// more recent ones fill the budget.
func SweepBases(bases string, keep time.Duration) {
	entries, _ := os.ReadDir(bases) // there may be none
	used := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			used[filepath.Join(bases, entry.Name())] = info.ModTime()
		}
	}
	room := int64(idleBaseBudget)
	for _, slot := range slices.SortedFunc(maps.Keys(used), func(a, b string) int { return used[b].Compare(used[a]) }) {
		lock, err := filelock.Removable(slot).Try(filelock.Exclusive)
		if err != nil {
			continue // a run is starting on it
		}
		idle, inUse := sweepBase(slot, time.Since(used[slot]) < keep)
		if idle > room {
			idle, inUse = sweepBase(slot, false)
		}
		if room -= idle; idle == 0 && !inUse {
			_ = os.Remove(slot)
		} else {
			_ = os.Chtimes(slot, used[slot], used[slot]) // sweeping is no use of it
		}
		lock.Close()
	}
}
